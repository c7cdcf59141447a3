package fca

import "slices"

// choose gives a source's share at a microphone, which is in one, to the selections that want it. In doubt, they do.
func (s *separator) choose(src, lead *source, mic int) {
	if src.background {
		return
	}
	if common := s.selectedMic(src, lead); common != mic {
		mic = common
		s.wiener.project(s.one, src, mic)
	}
	s.more[foregroundOutput].give(s.one, s.filtered, mic, src)
	othersEcho := !lead.background && s.scene.isOther(lead) && (src.state < nonSpeech || !s.eStep.soundsItself(src))
	if s.following && !s.scene.isOther(src) && !othersEcho {
		s.more[personOutput].give(s.one, s.filtered, mic, src)
	}
}

// selectedMic is the same for all sources but those at a microphone of their own. One voice may be split among
// several, and its parts add up only at one microphone.
func (s *separator) selectedMic(src, lead *source) int {
	if src.state == ambient {
		src = lead
	}
	if src.miked() {
		return s.scene.sounding(src)
	}
	return s.scene.firstMic()
}

// addSelectedTone follows addRoomTone, and does the same for the selections.
func (s *separator) addSelectedTone() {
	mic := s.scene.firstMic()
	s.giveTone(&s.more[foregroundOutput], mic, s.tone)
	if s.following {
		s.giveTone(&s.more[personOutput], mic, s.tone)
	}
}

func (s *scene) firstMic() int { return max(0, slices.Index(s.usable, true)) }
