// Command c is libdemix, when it is built with -buildmode=c-shared. demix.h describes it.
package main

/*
#include <stdlib.h>
#include "demix.h"

void demix_internal_set_error(const char *text);
*/
import "C"

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/demix-audio/demix/bindings/internal/front"
)

func main() {}

var (
	fronts     sync.Map // By C.demix_t.
	lastHandle atomic.Uint64

	errNoHandle = errors.New("there is no such separator, or it has been destroyed")
	errNull     = errors.New("an argument is NULL")
	errPanic    = errors.New("internal error")
)

// guard returns a call's result, or the code of its error or panic.
func guard(call func() (int64, error)) (result int64) {
	defer func() {
		if cause := recover(); cause != nil {
			result = fail(fmt.Errorf("%w: %v", errPanic, cause))
		}
	}()
	result, err := call()
	if err != nil {
		return fail(err)
	}
	return result
}

// with is guard for a call on a separator.
func with(handle C.demix_t, call func(*front.Front) (int64, error)) int64 {
	return guard(func() (int64, error) {
		f, found := fronts.Load(handle)
		if !found {
			return 0, errNoHandle
		}
		return call(f.(*front.Front))
	})
}

// fail leaves the message with the caller's thread, which a call from C never leaves.
func fail(err error) int64 {
	text := C.CString(err.Error())
	defer C.free(unsafe.Pointer(text))
	C.demix_internal_set_error(text)
	_, isFile := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, errPanic):
		return C.DEMIX_ERROR_INTERNAL
	case errors.Is(err, errNoHandle), errors.Is(err, front.ErrClosed):
		return C.DEMIX_ERROR_HANDLE
	case isFile:
		return C.DEMIX_ERROR_FILE
	}
	return C.DEMIX_ERROR_ARGUMENT
}

//export demixGoCreate
func demixGoCreate(handle *C.demix_t, rate, channels C.int, options **C.char, offline C.int) C.int {
	return C.int(guard(func() (int64, error) {
		if handle == nil {
			return 0, errNull
		}
		*handle = 0
		var items []string
		for ; options != nil && *options != nil; options = (**C.char)(unsafe.Add(unsafe.Pointer(options), unsafe.Sizeof(*options))) {
			items = append(items, C.GoString(*options))
		}
		f, err := front.New(int(rate), int(channels), items, offline != 0)
		if err == nil {
			*handle = C.demix_t(lastHandle.Add(1))
			fronts.Store(*handle, f)
		}
		return 0, err
	}))
}

//export demixGoDestroy
func demixGoDestroy(handle C.demix_t) C.int {
	return C.int(with(handle, func(f *front.Front) (int64, error) {
		fronts.Delete(handle)
		return 0, f.Close()
	}))
}
