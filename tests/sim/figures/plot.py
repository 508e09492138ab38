"""The manual's plot of speed-up against cores, as SVG."""

import math

WIDTH, HEIGHT, MARGIN = 640, 400, 50


def draw(title: str, speed_ups: dict[int, float], bound: float) -> str:
    most_cores = max(speed_ups)
    top = 5 * math.ceil(bound / 5 + 0.5)

    def x(cores: float) -> float:
        return round(MARGIN + (WIDTH - 2 * MARGIN) * cores / most_cores, 1)

    def y(speed_up: float) -> float:
        return round(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * speed_up / top, 1)

    def line(points: list[tuple[float, float]], colour: str, style: str = "") -> str:
        path = " ".join(f"{x(cores)},{y(speed_up)}" for cores, speed_up in points)
        return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'

    def text(left: float, down: float, words: object, colour: str = "#222") -> str:
        return f'<text x="{left}" y="{down:.1f}" fill="{colour}">{words}</text>'

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        ' font-family="sans-serif" font-size="13" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 25, f"{title}: speed-up over one core"),
        text(WIDTH / 2, HEIGHT - 10, "modelled cores"),
    ]
    for tick in range(0, top + 1, 5):
        parts += [line([(0, tick), (most_cores, tick)], "#ddd"), text(30, y(tick) + 4, tick)]
    parts += [text(x(tick), y(0) + 18, tick) for tick in (1, *range(8, most_cores + 1, 8))]
    limit = [(1, 1), (min(bound, most_cores),) * 2, (most_cores, min(bound, most_cores))]
    parts += [
        line(limit, "#666", 'stroke-dasharray="6 4"'),
        line(list(speed_ups.items()), "#1565c0", 'stroke-width="2"'),
        text(x(most_cores * 0.6), y(bound) - 8, "bound: min(cores, work / critical path)", "#666"),
        text(x(most_cores * 0.45), y(speed_ups[most_cores // 4]), "predicted", "#1565c0"),
        "</svg>\n",
    ]
    return "\n".join(parts)
