// Package process asks the system about this process, and runs the programs that serve it.
package process
