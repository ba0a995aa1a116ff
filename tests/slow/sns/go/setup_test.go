package tour

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

var (
	ctx      = context.Background()
	endpoint = os.Getenv("ENDPOINT")
	settings = must(config.LoadDefaultConfig(ctx, config.WithBaseEndpoint(endpoint)))
	topics   = sns.NewFromConfig(settings)
	queues   = sqs.NewFromConfig(settings)
)

func must[T any](output T, err error) T {
	if err != nil {
		panic(err)
	}
	return output
}

func expect(t *testing.T, wanted, found any) {
	t.Helper()
	if !reflect.DeepEqual(wanted, found) {
		t.Fatalf("wanted %v, found %v", wanted, found)
	}
}

// Makes a topic, and a queue of the same name that is subscribed to it. Gives their ARN and URL.
func subscribed(name string, attributes, queueAttributes, subscription map[string]string) (*string, *string) {
	topic := must(topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: &name, Attributes: attributes})).TopicArn
	queue := must(queues.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: queueAttributes})).QueueUrl
	names := []sqstypes.QueueAttributeName{sqstypes.QueueAttributeNameQueueArn}
	arn := must(queues.GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: queue, AttributeNames: names})).
		Attributes["QueueArn"]
	policy := fmt.Sprintf(`{"Statement": [{"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"},
		"Action": "sqs:SendMessage", "Resource": %q, "Condition": {"ArnEquals": {"aws:SourceArn": %q}}}]}`, arn, *topic)
	must(queues.SetQueueAttributes(ctx, &sqs.SetQueueAttributesInput{
		QueueUrl: queue, Attributes: map[string]string{"Policy": policy},
	}))
	must(topics.Subscribe(ctx, &sns.SubscribeInput{
		TopicArn: topic, Protocol: aws.String("sqs"), Endpoint: &arn, Attributes: subscription,
	}))
	return topic, queue
}
