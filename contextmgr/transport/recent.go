package transport

import "sync"

// recentSize is how many entries a recent always keeps. It keeps at most twice that.
const recentSize = 4096

// recent is a map that forgets what has gone unused for longest. The zero value
// is ready, and safe for concurrent use.
type recent[V any] struct {
	mu         sync.Mutex
	young, old map[string]V
}

// get returns the zero value for an unknown key.
func (r *recent[V]) get(key string) V {
	r.mu.Lock()
	defer r.mu.Unlock()
	value, ok := r.young[key]
	if !ok {
		if value, ok = r.old[key]; ok {
			r.add(key, value)
		}
	}
	return value
}

func (r *recent[V]) set(key string, value V) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(key, value)
}

func (r *recent[V]) add(key string, value V) {
	if r.young == nil || len(r.young) >= recentSize {
		r.young, r.old = map[string]V{}, r.young
	}
	r.young[key] = value
}
