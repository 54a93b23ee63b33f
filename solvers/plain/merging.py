"""A move of 2048, by root/focused merging."""


def slide_line(tiles: list[int]) -> tuple[list[int], int]:
    """Slide one line towards its first cell. Returns the new line and the score. 0 is an empty cell."""
    line, score = list(tiles), 0
    root, focused = 0, 1
    while focused < len(line):
        if line[focused] == 0:
            focused += 1
        elif line[root] == 0:
            line[root], line[focused] = line[focused], 0
            focused += 1  # root stays, because its new tile may still merge
        elif line[root] == line[focused]:
            line[root], line[focused] = 2 * line[root], 0
            score += line[root]
            root += 1  # so that nothing merges twice
            focused += 1
        else:
            root += 1
            if focused == root:
                focused += 1
    return line, score
