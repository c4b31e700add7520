# Draws the table that a race prints: tests/bench/race | awk -f tests/bench/chart.awk > docs/race.svg
function x(speedup) { return 190 + 70 * log(speedup) / log(2) }
function bar(y, speedup, colour) {
  return sprintf("<rect x='%d' y='%d' width='%d' height='8' fill='%s'/><text x='%d' y='%d' font-size='9'>%.1f</text>", \
    speedup < 1 ? x(speedup) : x(1), y, speedup < 1 ? x(1) - x(speedup) : x(speedup) - x(1), colour, x(speedup < 1 ? 1 : speedup) + 4, y + 8, speedup)
}
NF == 7 && $7 + 0 > 0 {
  y = 40 + 22 * rows++
  body = body sprintf("<text x='150' y='%d' text-anchor='end'>%s</text>", y + 12, $1) bar(y, $6, "#1f5f8b") bar(y + 9, $7, "#e8a33d") "\n"
}
END {
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='%d' font-family='sans-serif' font-size='12'>\n", 50 + 22 * rows
  print "<rect width='100%' height='100%' fill='white'/>"
  print "<text x='10' y='22'>Times as fast as the faster of ClickHouse and DuckDB (log scale): <tspan fill='#1f5f8b'>uncached</tspan>, <tspan fill='#b87412'>cached</tspan></text>"
  print body "</svg>"
}
