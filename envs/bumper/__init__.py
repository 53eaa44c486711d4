"""The bumper table: which target will the ball reach? (Smith et al., 2013)"""
