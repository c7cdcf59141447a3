// Package process asks the system about this process.
package process
