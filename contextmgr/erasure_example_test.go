package contextmgr_test

import (
	"context"
	"fmt"
	"log"

	"github.com/winnow/winnow/contextmgr"
)

func ExampleConversation_Erase() {
	ctx := context.Background()
	channels, err := contextmgr.NewChannels(contextmgr.ChannelsConfig{
		Config: func(string) contextmgr.Config { return contextmgr.Config{Budget: 8000} },
	})
	if err != nil {
		log.Fatal(err)
	}
	ann, bob := contextmgr.User("My badge is ZX-7741."), contextmgr.User("Lunch at one?")
	ann.Speaker, bob.Speaker = "ann", "bob"
	err = channels.Update(ctx, "ops", func(conv *contextmgr.Conversation) error {
		_, err := conv.Add(ann, bob)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}

	err = channels.Update(ctx, "ops", func(conv *contextmgr.Conversation) error {
		return conv.Erase(conv.Find(func(m contextmgr.Message) bool { return m.Speaker == "ann" })...)
	})
	if err != nil {
		log.Fatal(err)
	}

	err = channels.Read(ctx, "ops", func(conv *contextmgr.Conversation) error {
		for _, m := range conv.Peek().Messages {
			fmt.Println(m.Speaker+":", m.Text())
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output: bob: Lunch at one?
}
