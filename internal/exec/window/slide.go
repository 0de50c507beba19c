package window

import (
	"github.com/weft/weft/internal/base/memory"
	"github.com/weft/weft/internal/data/vec"
	"github.com/weft/weft/internal/exec/pipeline"
	"github.com/weft/weft/internal/fn/function"
)

// newSlide returns the window function that feeds an aggregate's [function.Slider] each row of its frames once.
func newSlide(q *pipeline.Query, w *pipeline.Worker, m measure, r run, held *memory.Reservation) function.WindowKernel {
	slider := m.Bound.NewSlider()
	s := newStates(q, w, m, r, held, oneState{slider})
	s.numbersRows = true
	var fed int32
	return func(in *function.WindowInput) (*vec.Vector, error) {
		frames, err := in.Frame()
		if err != nil {
			return nil, err
		}
		slider.Expect(frames)
		for _, frame := range frames {
			s.add(0, max(fed, frame.Start()), frame.End())
			fed = max(fed, frame.End())
		}
		s.flush()
		if s.err != nil {
			return nil, s.err
		}
		return slider.Results(in.Arena), nil
	}
}

// oneState is a slider as a target.
type oneState struct{ function.Slider }

func (oneState) Resize(int) error { return nil }

func (o oneState) Update(in *function.Input, _ []int32) error {
	o.Add(in)
	return nil
}
