// Package doctest checks the manual against the code.
package doctest
