"""The four algorithms that the games teach, in plain Python, written to be read.

They share no code with the compiled versions, which are tested against them. Each game's page in the manual
shows one.
"""
