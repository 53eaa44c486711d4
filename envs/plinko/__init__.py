"""Plinko: which hole did the ball fall from? (Beller, Xu, Linderman and Gerstenberg, 2022)"""
