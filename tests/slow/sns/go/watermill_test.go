package tour

import (
	"context"
	"testing"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill-aws/sns"
	"github.com/ThreeDotsLabs/watermill-aws/sqs"
	"github.com/ThreeDotsLabs/watermill/message"
)

// The publisher creates the topic, and each subscriber its queue, the queue's policy and the subscription.
func TestWatermill(t *testing.T) {
	logger := watermill.NewStdLogger(false, false)
	resolver := must(sns.NewGenerateArnTopicResolver("000000000000", "us-east-1"))
	publisher := must(sns.NewPublisher(sns.PublisherConfig{AWSConfig: settings, TopicResolver: resolver}, logger))
	expect(t, nil, publisher.Publish("events", message.NewMessage(watermill.NewUUID(), []byte("for nobody"))))

	var inboxes []<-chan *message.Message
	for _, name := range []string{"billing", "shipping"} {
		subscriber := must(sns.NewSubscriber(sns.SubscriberConfig{
			AWSConfig: settings, TopicResolver: resolver,
			GenerateSqsQueueName: func(context.Context, sns.TopicArn) (string, error) { return name, nil },
		}, sqs.SubscriberConfig{AWSConfig: settings}, logger))
		inboxes = append(inboxes, must(subscriber.Subscribe(t.Context(), "events")))
	}

	sent := message.NewMessage(watermill.NewUUID(), []byte(text))
	sent.Metadata.Set("tenant", "acme")
	expect(t, nil, publisher.Publish("events", sent))
	for _, inbox := range inboxes {
		received := <-inbox
		expect(t, []string{sent.UUID, text, "acme"},
			[]string{received.UUID, string(received.Payload), received.Metadata.Get("tenant")})
		received.Ack()
	}
}
