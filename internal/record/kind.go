package record

import "strings"

// kind says what sort of value a fact is.
type kind int8

const (
	none       kind = iota
	path            // a file, a folder or a URL
	identifier      // a code, a hash, a date, an address or a long number
	symbol          // a name in source code
	name            // a proper name, or a short capitalised field
	figure          // an amount or a short number
	word            // any other short field
)

// weight is higher for kinds that cannot be guessed or worked out again.
func (k kind) weight() float64 {
	return [...]float64{path: 2.5, identifier: 2, symbol: 1, name: 0.5, figure: 0.1, word: 0.05}[k]
}

// Lengths in bytes. Shorter values are easy to guess, and longer ones are data.
const (
	shortestValue = 5
	longestValue  = 200
	longestCode   = 72
)

// classify returns the kind of a run of text without spaces.
func classify(token string) kind {
	if len(token) < shortestValue || len(token) > longestValue {
		return none
	}
	var lower, upper, digits, humps, slashes int
	for i := range len(token) {
		switch b := token[i]; {
		case b >= 'a' && b <= 'z' || b >= 0x80:
			lower++
		case b >= 'A' && b <= 'Z':
			upper++
			if i > 0 && (isLower(token[i-1]) || i > 1 && i+2 < len(token) && isLower(token[i+1]) && isLower(token[i+2]) && token[i-1] != '-') {
				humps++
			}
		case isDigit(b):
			digits++
		case b == '/':
			slashes++
		}
	}
	letters := lower + upper
	switch {
	case strings.Contains(token, "://"):
		return path
	case slashes == 0 && strings.IndexByte(token, '@') > 0 && strings.Contains(token, "."):
		return identifier
	case letters > 0 && (hasExtension(token) || slashes > 1 || slashes == 1 && (strings.ContainsAny(token, ".~") || humps == 0 && strings.Contains(token, "_")) || strings.Contains(token, `:\`)):
		return path
	case len(token) > longestCode:
		return none
	case letters == 0 && digits >= shortestValue:
		return identifier
	case strings.ContainsAny(token, "./"):
		if digits >= 3 && letters <= 2 {
			return identifier
		}
		return none
	case digits >= 2 && letters > 0 || digits == 1 && lower == 0 && upper > 1:
		return identifier
	case lower > 0 && humps > 0 || letters > 0 && strings.Contains(token, "_"):
		return symbol
	case upper == len(token) && len(token) <= 8:
		return name
	case letters > 0 && strings.Count(token, "-") > 0:
		return word
	}
	return none
}

// hasExtension reports whether the token ends like a file's name.
func hasExtension(token string) bool {
	// Looking no further back keeps a megabyte of base64 from taking seconds.
	token = token[max(0, len(token)-len("a.ipynb")):]
	dot := strings.LastIndexByte(token, '.')
	if dot < 1 {
		return false
	}
	switch token[dot+1:] {
	case "c", "cc", "cfg", "conf", "cpp", "cs", "css", "csv", "docx", "go", "gz", "h", "hpp", "html", "ini", "ipynb",
		"java", "jpg", "js", "json", "jsonl", "jsx", "kt", "lock", "md", "mjs", "mod", "pdf", "php", "png", "proto",
		"py", "rb", "rs", "scala", "sh", "sql", "svg", "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xlsx", "xml",
		"yaml", "yml", "zip", "com", "org", "net", "io":
		return true
	}
	return false
}

// namesAnID reports whether a label ends like order_id, orderId or "order ID".
func namesAnID(label string) bool {
	label = strings.TrimSuffix(label, "s")
	stem, lower := strings.CutSuffix(label, "id")
	if lower {
		return stem == "" || !isLower(stem[len(stem)-1])
	}
	return strings.HasSuffix(label, "Id") || strings.HasSuffix(label, "ID")
}

func isDecimal(value string) bool {
	return strings.Count(value, ".") == 1 && strings.Trim(value, "0123456789") == "."
}

func isLower(b byte) bool { return b >= 'a' && b <= 'z' }
func isUpper(b byte) bool { return b >= 'A' && b <= 'Z' }
func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isWordByte(b byte) bool { return isLower(b) || isUpper(b) || isDigit(b) || b == '_' }
