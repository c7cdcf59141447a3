package stream

func ActiveFrames(a *Activity, track int) int64 { return a.turns.activeFrames(track) }
