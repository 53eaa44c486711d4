"""The rules that all files share: how text is decoded, and when a file may be replaced."""
