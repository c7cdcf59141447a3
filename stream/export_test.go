package stream

var ActiveFrames = (*Activity).activeFrames
