"""The manual's plots against the number of cores, as SVG."""

import math

WIDTH, HEIGHT, MARGIN = 640, 400, 50
COLOURS = ("#1565c0", "#b45309", "#2e7d32")


def text(left: float, down: float, words: object, colour: str = "#222") -> str:
    return f'<text x="{left}" y="{down:.1f}" fill="{colour}">{words}</text>'


def polyline(points: list[tuple[float, float]], colour: str, style: str = "") -> str:
    path = " ".join(f"{left},{down}" for left, down in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {style}/>'


def begin(title: str) -> list[str]:
    return [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        ' font-family="sans-serif" font-size="13" text-anchor="middle">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 25, title),
        text(WIDTH / 2, HEIGHT - 10, "modelled cores"),
    ]


def draw_task_sizes(curves: dict[str, dict[int, float]]) -> str:
    """Each curve gives microseconds by cores. Both axes are logarithmic."""
    counts = sorted(next(iter(curves.values())))
    sizes = [us for curve in curves.values() for us in curve.values()]
    ladder = [step * 10.0**power for power in range(-2, 4) for step in (1, 2, 5)]
    lowest = max(tick for tick in ladder if tick <= min(sizes))
    highest = min(tick for tick in ladder if tick > max(sizes))

    def x(cores: float) -> float:
        share = math.log(cores / counts[0], counts[-1] / counts[0])
        return round(1.3 * MARGIN + (WIDTH - 3 * MARGIN) * share, 1)

    def y(us: float) -> float:
        share = math.log(us / lowest, highest / lowest)
        return round(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * share, 1)

    parts = begin("A prediction: the smallest task that keeps the cores 80% busy")
    for tick in (tick for tick in ladder if lowest <= tick <= highest):
        parts += [
            polyline([(x(counts[0]), y(tick)), (x(counts[-1]), y(tick))], "#ddd"),
            text(35, y(tick) + 4, f"{tick:g} &#181;s"),
        ]
    parts += [text(x(cores), y(lowest) + 18, cores) for cores in counts]
    for (name, curve), colour in zip(curves.items(), COLOURS, strict=True):
        parts += [
            polyline(
                [(x(cores), y(us)) for cores, us in curve.items()], colour, 'stroke-width="2"'
            ),
            text(x(counts[-1]) + 38, y(curve[counts[-1]]) + 4, name, colour),
        ]
    return "\n".join([*parts, "</svg>\n"])


def draw(title: str, speed_ups: dict[int, float], bound: float) -> str:
    most_cores = max(speed_ups)
    top = 5 * math.ceil(bound / 5 + 0.5)

    def x(cores: float) -> float:
        return round(MARGIN + (WIDTH - 2 * MARGIN) * cores / most_cores, 1)

    def y(speed_up: float) -> float:
        return round(HEIGHT - MARGIN - (HEIGHT - 2 * MARGIN) * speed_up / top, 1)

    def line(points: list[tuple[float, float]], colour: str, style: str = "") -> str:
        return polyline([(x(cores), y(speed_up)) for cores, speed_up in points], colour, style)

    parts = begin(f"{title}: speed-up over one core")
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
