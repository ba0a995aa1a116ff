// Drives the component "pubsub.aws.snssqs" as Dapr's sidecar does, with the metadata of a component's file.
package tour

import (
	"context"
	"os"
	"testing"

	"github.com/dapr/components-contrib/pubsub"
	"github.com/dapr/components-contrib/pubsub/aws/snssqs"
	"github.com/dapr/kit/logger"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// One queue serves both topics, so the component has to route by the envelope.
func publishAndSubscribe(t *testing.T, fifo string) {
	var metadata pubsub.Metadata
	metadata.Properties = map[string]string{
		"endpoint":                os.Getenv("ENDPOINT"),
		"region":                  os.Getenv("AWS_REGION"),
		"accessKey":               os.Getenv("AWS_ACCESS_KEY_ID"),
		"secretKey":               os.Getenv("AWS_SECRET_ACCESS_KEY"),
		"consumerID":              "app",
		"sqsDeadLettersQueueName": "app-dead",
		"messageReceiveLimit":     "5",
		"fifo":                    fifo,
	}
	component := snssqs.NewSnsSqs(logger.NewLogger("test"))
	check(t, component.Init(t.Context(), metadata))
	defer component.Close()

	topics, received := []string{"orders", "refunds"}, make(chan string, 10)
	for _, topic := range topics {
		handle := func(_ context.Context, message *pubsub.NewMessage) error {
			received <- topic + " got " + string(message.Data)
			return nil
		}
		check(t, component.Subscribe(t.Context(), pubsub.SubscribeRequest{Topic: topic}, handle))
	}
	for _, topic := range topics {
		data := `{"for": "` + topic + `"}`
		check(t, component.Publish(t.Context(), &pubsub.PublishRequest{Topic: topic, Data: []byte(data)}))
		if found := <-received; found != topic+" got "+data {
			t.Fatal(found)
		}
	}
}

func TestStandard(t *testing.T) { publishAndSubscribe(t, "false") }

func TestAgainOnWhatExists(t *testing.T) { publishAndSubscribe(t, "false") }

func TestFifo(t *testing.T) { publishAndSubscribe(t, "true") }
