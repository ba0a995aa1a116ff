package tour

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

const text = "<é \"😀\">\r\n"

// Takes the next message. The SDK checks its digest.
func take(queue *string) sqstypes.Message {
	message := must(queues.ReceiveMessage(ctx, &sqs.ReceiveMessageInput{
		QueueUrl: queue, WaitTimeSeconds: 20, MessageAttributeNames: []string{"All"},
	})).Messages[0]
	must(queues.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: queue, ReceiptHandle: message.ReceiptHandle}))
	return message
}

func TestSdkPublishesThroughAFilter(t *testing.T) {
	topic, queue := subscribed("filtered", nil, nil, map[string]string{"FilterPolicy": `{"kind": ["wanted"]}`})
	var id string
	for _, kind := range []string{"unwanted", "wanted"} {
		id = *must(topics.Publish(ctx, &sns.PublishInput{
			TopicArn: topic, Subject: &kind, Message: aws.String(text),
			MessageAttributes: map[string]types.MessageAttributeValue{
				"kind": {DataType: aws.String("String"), StringValue: &kind},
			},
		})).MessageId
	}
	var envelope struct{ MessageId, TopicArn, Subject, Message string }
	expect(t, nil, json.Unmarshal([]byte(*take(queue).Body), &envelope))
	expect(t, []string{id, *topic, "wanted", text},
		[]string{envelope.MessageId, envelope.TopicArn, envelope.Subject, envelope.Message})
}

func TestSdkPublishesABatchInOrder(t *testing.T) {
	topic, queue := subscribed("ordered.fifo",
		map[string]string{"FifoTopic": "true", "ContentBasedDeduplication": "true"},
		map[string]string{"FifoQueue": "true"}, map[string]string{"RawMessageDelivery": "true"})
	names := []string{"first", "second", "third"}
	var entries []types.PublishBatchRequestEntry
	for _, name := range names {
		entries = append(entries, types.PublishBatchRequestEntry{
			Id: &name, Message: &name, MessageGroupId: aws.String("group"),
			MessageAttributes: map[string]types.MessageAttributeValue{
				"bytes": {DataType: aws.String("Binary"), BinaryValue: []byte{0, 0xff}},
			},
		})
	}
	batch := must(topics.PublishBatch(ctx, &sns.PublishBatchInput{TopicArn: topic, PublishBatchRequestEntries: entries}))
	expect(t, len(names), len(batch.Successful))
	for _, name := range names {
		message := take(queue)
		expect(t, name, *message.Body)
		expect(t, []byte{0, 0xff}, message.MessageAttributes["bytes"].BinaryValue)
	}
}

func TestSdkKnowsErrorsByType(t *testing.T) {
	_, err := topics.Publish(ctx, &sns.PublishInput{
		TopicArn: aws.String("arn:aws:sns:us-east-1:000000000000:absent"), Message: aws.String(text),
	})
	expect(t, true, errors.As(err, new(*types.NotFoundException)))
	_, err = topics.CreateTopic(ctx, &sns.CreateTopicInput{Name: aws.String("no spaces")})
	expect(t, true, errors.As(err, new(*types.InvalidParameterException)))
}
