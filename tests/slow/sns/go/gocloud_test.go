package tour

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"gocloud.dev/pubsub"
	_ "gocloud.dev/pubsub/awssnssqs"
)

// It tells an envelope from a raw message by itself, and encodes a body that is not text.
func TestGocloud(t *testing.T) {
	for _, raw := range []string{"false", "true"} {
		arn, queue := subscribed("gocloud-"+raw, nil, nil, map[string]string{"RawMessageDelivery": raw})
		options := "?region=us-east-1&endpoint=" + url.QueryEscape(endpoint)
		topic := must(pubsub.OpenTopic(ctx, "awssns:///"+*arn+options))
		_, location, _ := strings.Cut(*queue, "://")
		subscription := must(pubsub.OpenSubscription(ctx, "awssqs://"+location+options))

		// Sends that overlap share a batch.
		sent, outcomes := map[string]string{}, make(chan error)
		for number := range 25 {
			label, body := fmt.Sprint(number), string([]byte{byte(number * 10), 'x'})+"\xff"
			if number%2 == 0 {
				body = text
			}
			sent[label] = body
			message := &pubsub.Message{Body: []byte(body), Metadata: map[string]string{"label": label}}
			go func() { outcomes <- topic.Send(ctx, message) }()
		}
		received := map[string]string{}
		for range sent {
			expect(t, nil, <-outcomes)
			message := must(subscription.Receive(ctx))
			received[message.Metadata["label"]] = string(message.Body)
			message.Ack()
		}
		expect(t, sent, received)
		expect(t, nil, topic.Shutdown(ctx))
		expect(t, nil, subscription.Shutdown(ctx))
	}
}
