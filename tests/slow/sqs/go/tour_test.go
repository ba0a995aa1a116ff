// The SDK checks the digest of each body itself, on every send and receive.
package tour

import (
	"context"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"
)

var ctx = context.Background()

var client = sqs.New(sqs.Options{
	BaseEndpoint: aws.String(os.Getenv("ENDPOINT")),
	Region:       os.Getenv("AWS_REGION"),
	Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}, nil
	}),
})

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

func create(name string, attributes map[string]string) *string {
	return must(client.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: attributes})).QueueUrl
}

func TestFifoBatch(t *testing.T) {
	queue := create("orders.fifo", map[string]string{"FifoQueue": "true", "ContentBasedDeduplication": "true"})
	attributes := map[string]types.MessageAttributeValue{
		"blob": {DataType: aws.String("Binary"), BinaryValue: []byte{0, 1, 2, 0xff}},
	}
	entry := func(id, body string) types.SendMessageBatchRequestEntry {
		return types.SendMessageBatchRequestEntry{
			Id: &id, MessageBody: &body, MessageGroupId: aws.String("acme"), MessageAttributes: attributes,
		}
	}
	entries := []types.SendMessageBatchRequestEntry{entry("a", "é\r\n"), entry("b", "é\r\n"), entry("c", "second")}
	sent := must(client.SendMessageBatch(ctx, &sqs.SendMessageBatchInput{QueueUrl: queue, Entries: entries}))
	expect(t, *sent.Successful[0].MessageId, *sent.Successful[1].MessageId)

	poll := &sqs.ReceiveMessageInput{QueueUrl: queue, MaxNumberOfMessages: 10, MessageAttributeNames: []string{"All"}}
	messages := must(client.ReceiveMessage(ctx, poll)).Messages
	expect(t, 2, len(messages))
	expect(t, "é\r\n", *messages[0].Body)
	expect(t, attributes, messages[0].MessageAttributes)

	must(client.DeleteMessage(ctx, &sqs.DeleteMessageInput{QueueUrl: queue, ReceiptHandle: messages[0].ReceiptHandle}))
	release := &sqs.ChangeMessageVisibilityInput{QueueUrl: queue, ReceiptHandle: messages[1].ReceiptHandle}
	must(client.ChangeMessageVisibility(ctx, release))
	expect(t, "second", *must(client.ReceiveMessage(ctx, poll)).Messages[0].Body)

	// The SDK leaves a timeout of 0 out of a batch entry.
	held := must(client.SendMessage(ctx, &sqs.SendMessageInput{
		QueueUrl: queue, MessageBody: aws.String("third"), MessageGroupId: aws.String("other"),
	}))
	handle := must(client.ReceiveMessage(ctx, poll)).Messages[0].ReceiptHandle
	changed := must(client.ChangeMessageVisibilityBatch(ctx, &sqs.ChangeMessageVisibilityBatchInput{
		QueueUrl: queue,
		Entries:  []types.ChangeMessageVisibilityBatchRequestEntry{{Id: aws.String("a"), ReceiptHandle: handle}},
	}))
	expect(t, 0, len(changed.Failed))
	expect(t, *held.MessageId, *must(client.ReceiveMessage(ctx, poll)).Messages[0].MessageId)
}

func TestPagination(t *testing.T) {
	wanted := []string{*create("page-a", nil), *create("page-b", nil), *create("page-c", nil)}
	pages := sqs.NewListQueuesPaginator(client, &sqs.ListQueuesInput{
		QueueNamePrefix: aws.String("page-"), MaxResults: aws.Int32(2),
	})
	expect(t, wanted[:2], must(pages.NextPage(ctx)).QueueUrls)
	expect(t, wanted[2:], must(pages.NextPage(ctx)).QueueUrls)
	expect(t, false, pages.HasMorePages())
}

func TestErrorsHaveTheirTypes(t *testing.T) {
	_, err := client.GetQueueUrl(ctx, &sqs.GetQueueUrlInput{QueueName: aws.String("absent")})
	var absent *types.QueueDoesNotExist
	expect(t, true, errors.As(err, &absent))
	expect(t, "AWS.SimpleQueueService.NonExistentQueue", absent.ErrorCode())

	_, err = client.DeleteMessage(ctx, &sqs.DeleteMessageInput{
		QueueUrl: create("errors", nil), ReceiptHandle: aws.String("nonsense"),
	})
	var invalid *types.ReceiptHandleIsInvalid
	expect(t, true, errors.As(err, &invalid))
}
