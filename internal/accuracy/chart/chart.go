// Package chart draws what is kept against the bill, as an SVG image that suits
// both light and dark pages.
package chart

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

// Point is one strategy's result.
type Point struct {
	Name string

	// Kept is a percentage, and Bill the bill with fetches, as a share of that for
	// sending everything.
	Kept, Bill float64

	// Ours is drawn in the accent colour.
	Ours bool
}

// Panel is one plot. Measure names what Kept is a percentage of.
type Panel struct {
	Title, Measure string
	Points         []Point
}

// The layout, in pixels. The key is on the right of each plot.
const (
	width, panelHeight    = 760, 290
	left, right, keyLeft  = 64, 470, 504
	top, bottom, keyPitch = 48, 234, 19
	radius                = 8
)

const style = `<style>
svg { --page: #fff; --ink: #1f2328; --faint: #59636e; --grid: #e4e8ec; --ours: #0969da; --theirs: #6e7781; font: 12px system-ui, sans-serif }
@media (prefers-color-scheme: dark) { svg { --page: #0d1117; --ink: #e6edf3; --faint: #9198a1; --grid: #262c36; --ours: #58a6ff; --theirs: #9198a1 } }
rect { fill: var(--page, #fff) } text { fill: var(--ink, #000) } line { stroke: var(--grid, #ddd) }
circle { fill: var(--theirs, #777); stroke: var(--page, #fff) } circle.ours { fill: var(--ours, #06d) }
line.leader, line.everything { stroke: var(--faint, #555) } line.everything { stroke-dasharray: 3 4 }
.faint { fill: var(--faint, #555) } .title { font-size: 14px; font-weight: 600 } .bold { font-weight: 600 }
.number { fill: var(--page, #fff); font-size: 10px; font-weight: 600 }
.end { text-anchor: end } .middle { text-anchor: middle }
</style>
`

// SVG returns the panels, one above another.
func SVG(panels ...Panel) []byte {
	var c canvas
	height := panelHeight * len(panels)
	fmt.Fprintf(&c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", width, height)
	c.WriteString("<title>What each strategy keeps, against its bill with fetches. Higher and further left is better.</title>\n" + style)
	fmt.Fprintf(&c, `<rect width="%d" height="%d" rx="6"/>`+"\n", width, height)
	for i, p := range panels {
		fmt.Fprintf(&c, `<g transform="translate(0 %d)">`+"\n", i*panelHeight)
		c.panel(p)
		c.WriteString("</g>\n")
	}
	c.WriteString("</svg>\n")
	return []byte(c.String())
}

type canvas struct{ strings.Builder }

type spot struct{ x, y float64 }

func (c *canvas) text(at spot, class, text string) {
	fmt.Fprintf(c, `<text x="%.1f" y="%.1f" class=%q>%s</text>`+"\n", at.x, at.y, class, html.EscapeString(text))
}

func (c *canvas) line(from, to spot, class string) {
	fmt.Fprintf(c, `<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" class=%q/>`+"\n", from.x, from.y, to.x, to.y, class)
}

func (c *canvas) dot(at spot, r float64, ours bool) {
	class := "theirs"
	if ours {
		class = "ours"
	}
	fmt.Fprintf(c, `<circle cx="%.1f" cy="%.1f" r="%g" class=%q/>`+"\n", at.x, at.y, r, class)
}

func (c *canvas) badge(at spot, number int, ours bool) {
	c.dot(at, radius, ours)
	c.text(spot{at.x, at.y + 3.5}, "number middle", fmt.Sprint(number))
}

func (c *canvas) panel(p Panel) {
	c.text(spot{16, 26}, "title", p.Title)
	place := c.axes(p)
	var taken []spot
	for _, point := range p.Points {
		taken = append(taken, place(point))
	}
	for i, point := range p.Points {
		// A point among others is marked exactly, and its number is set aside.
		at := taken[i]
		if others := slices.Delete(slices.Clone(taken), i, i+1); crowded(at, others) {
			at = freeSpot(at, taken)
			c.line(taken[i], at, "leader")
			c.dot(taken[i], 3.5, point.Ours)
			taken = append(taken, at)
		}
		c.badge(at, i+1, point.Ours)
	}
	c.key(p.Points)
}

func crowded(at spot, others []spot) bool {
	return slices.ContainsFunc(others, func(o spot) bool { return math.Hypot(o.x-at.x, o.y-at.y) < 2*radius+1 })
}

func freeSpot(near spot, taken []spot) spot {
	for distance := 2.5 * radius; ; distance += radius {
		for turn := range 12 {
			sin, cos := math.Sincos(float64(turn) * math.Pi / 6)
			at := spot{near.x + distance*cos, near.y + distance*sin}
			inside := at.x > left+radius && at.x < right && at.y > top-radius && at.y < bottom-radius
			if !crowded(at, taken) && (inside || distance > width) {
				return at
			}
		}
	}
}

// axes draws the grid, and returns where a point goes on it.
func (c *canvas) axes(p Panel) func(Point) spot {
	dearest, least := 1.0, 90.0
	for _, point := range p.Points {
		dearest, least = max(dearest, point.Bill), min(least, point.Kept)
	}
	billStep, keptStep := step(dearest), step(100-least)
	maxBill, minKept := billStep*math.Ceil(dearest*1.02/billStep), max(0, keptStep*math.Floor((least-1)/keptStep))
	place := func(point Point) spot {
		return spot{left + (right-left)*point.Bill/maxBill, bottom - (bottom-top)*(point.Kept-minKept)/(100-minKept)}
	}
	for kept := minKept; kept <= 100; kept += keptStep {
		y := place(Point{Kept: kept}).y
		c.line(spot{left, y}, spot{right, y}, "grid")
		c.text(spot{left - 8, y + 4}, "faint end", fmt.Sprintf("%g%%", kept))
	}
	for bill := 0.0; bill < maxBill+billStep/2; bill += billStep {
		c.text(spot{place(Point{Bill: bill}).x, bottom + 20}, "faint middle", fmt.Sprintf("%.3g", bill))
	}
	everything := place(Point{Bill: 1}).x
	c.line(spot{everything, top}, spot{everything, bottom}, "everything")
	c.text(spot{(left + right) / 2, bottom + 40}, "faint middle", "bill with fetches (1 = sending everything)")
	fmt.Fprintf(c, `<text transform="translate(20 %d) rotate(-90)" class="faint middle">%s</text>`+"\n", (top+bottom)/2, html.EscapeString(p.Measure))
	return place
}

// step returns a round number that divides span into at most six.
func step(span float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(span/6)))
	for _, multiple := range []float64{1, 2, 5} {
		if span/(unit*multiple) <= 6 {
			return unit * multiple
		}
	}
	return unit * 10
}

func (c *canvas) key(points []Point) {
	const keptEnd, billEnd = width - 56, width - 16
	c.text(spot{keptEnd, top - 14}, "faint end", "kept")
	c.text(spot{billEnd, top - 14}, "faint end", "bill")
	for i, point := range points {
		y, class := float64(top+4+i*keyPitch), ""
		if i == 0 {
			class = "bold"
		}
		c.badge(spot{keyLeft, y}, i+1, point.Ours)
		c.text(spot{keyLeft + 14, y + 4}, class, point.Name)
		c.text(spot{keptEnd, y + 4}, class+" end", fmt.Sprintf("%.1f%%", point.Kept))
		c.text(spot{billEnd, y + 4}, class+" end", fmt.Sprintf("%.2f", point.Bill))
	}
}
