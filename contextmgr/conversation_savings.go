package contextmgr

import "github.com/winnow/winnow/internal/link"

func (c *Conversation) savings() (s link.Savings) {
	c.locked(func() { s = link.Savings{Tokens: c.log.status.TokensSaved, Money: c.log.status.MoneySaved} })
	return s
}

func (c *Conversation) setSavings(to link.Savings) {
	c.locked(func() {
		c.log.update(func(s *status) { s.TokensSaved, s.MoneySaved = to.Tokens, to.Money })
	})
}
