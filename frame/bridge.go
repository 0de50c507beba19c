package frame

import (
	"github.com/weft/weft/internal/bridge"
	"github.com/weft/weft/internal/engine"
	"github.com/weft/weft/internal/plan"
)

func init() {
	bridge.Error = ours
	bridge.Frame = func(node plan.Node) any { return &DataFrame{node: node} }
	bridge.Job = func(df, options any, call string) (engine.Job, error) {
		opts, _ := options.([]Option)
		s, err := apply(opts, call, query)
		if err != nil {
			return engine.Job{}, err
		}
		return df.(*DataFrame).job(s), nil
	}
}
