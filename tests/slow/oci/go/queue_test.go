// Every operation of Oracle's Go SDK, whose types are stricter about numbers and times than the other SDKs'.
package queue_test

import (
	"context"
	"os"
	"reflect"
	"testing"

	"github.com/oracle/oci-go-sdk/v65/common"
	. "github.com/oracle/oci-go-sdk/v65/queue"
)

var ctx = context.Background()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func expect[T any](t *testing.T, found, wanted T) {
	t.Helper()
	if !reflect.DeepEqual(found, wanted) {
		t.Fatalf("found %v, wanted %v", found, wanted)
	}
}

// The SDK asks the instance metadata service only if it is told to.
func connect() (QueueAdminClient, QueueClient) {
	given := func(name string) string { return os.Getenv("OCI_CLI_" + name) }
	identity := common.NewRawConfigurationProvider(
		given("TENANCY"), given("USER"), given("REGION"), given("FINGERPRINT"), given("KEY_CONTENT"), nil)
	admin := must(NewQueueAdminClientWithConfigurationProvider(identity))
	client := must(NewQueueClientWithConfigurationProvider(identity))
	noRetries := common.NoRetryPolicy()
	for _, base := range []*common.BaseClient{&admin.BaseClient, &client.BaseClient} {
		base.Host = given("ENDPOINT")
		base.SetCustomClientConfiguration(common.CustomClientConfiguration{RetryPolicy: &noRetries})
	}
	return admin, client
}

// The id of what a work request acted on.
func finished(t *testing.T, admin QueueAdminClient, id *string) *string {
	work := must(admin.GetWorkRequest(ctx, GetWorkRequestRequest{WorkRequestId: id}))
	expect(t, work.Status, OperationStatusSucceeded)
	return work.Resources[0].Identifier
}

func createQueue(t *testing.T, admin QueueAdminClient) *string {
	return finished(t, admin, must(admin.CreateQueue(ctx, CreateQueueRequest{CreateQueueDetails: CreateQueueDetails{
		DisplayName:   new(t.Name()),
		CompartmentId: new("tests"),
		Capabilities:  []CapabilityDetails{ConsumerGroupsCapabilityDetails{}},
	}})).OpcWorkRequestId)
}

func TestQueues(t *testing.T) {
	admin, _ := connect()
	id, moved := createQueue(t, admin), new("moved")
	must(admin.ChangeQueueCompartment(ctx, ChangeQueueCompartmentRequest{
		QueueId: id, ChangeQueueCompartmentDetails: ChangeQueueCompartmentDetails{CompartmentId: moved}}))
	before := must(admin.GetQueue(ctx, GetQueueRequest{QueueId: id}))
	expect(t, before.Capabilities, []CapabilityDetails{ConsumerGroupsCapabilityDetails{}})

	update := UpdateQueueRequest{QueueId: id, IfMatch: before.Etag}
	update.FreeformTags = map[string]string{"a": "1"}
	must(admin.UpdateQueue(ctx, update))
	_, err := admin.UpdateQueue(ctx, update)
	expect(t, err.(common.ServiceError).GetCode(), "NoEtagMatch")
	expect(t, must(admin.ListQueues(ctx, ListQueuesRequest{CompartmentId: moved})).Items[0].FreeformTags["a"], "1")

	must(admin.PurgeQueue(ctx, PurgeQueueRequest{
		QueueId: id, PurgeQueueDetails: PurgeQueueDetails{PurgeType: PurgeQueueDetailsPurgeTypeBoth}}))
	work := must(admin.DeleteQueue(ctx, DeleteQueueRequest{QueueId: id})).OpcWorkRequestId
	expect(t, must(admin.GetQueue(ctx, GetQueueRequest{QueueId: id})).LifecycleState, QueueLifecycleStateDeleted)
	expect(t, len(must(admin.ListWorkRequestLogs(ctx, ListWorkRequestLogsRequest{WorkRequestId: work})).Items), 1)
	expect(t, len(must(admin.ListWorkRequestErrors(ctx, ListWorkRequestErrorsRequest{WorkRequestId: work})).Items), 0)

	list := ListWorkRequestsRequest{CompartmentId: moved, Limit: new(3)}
	list.Page = must(admin.ListWorkRequests(ctx, list)).OpcNextPage
	last := must(admin.ListWorkRequests(ctx, list))
	expect(t, last.Items[0].OperationType, OperationTypeMoveQueue)
	expect(t, last.OpcNextPage, nil)
}

func TestMessages(t *testing.T) {
	admin, client := connect()
	id := createQueue(t, admin)
	metadata := &MessageMetadata{ChannelId: new("a+b é&"), CustomProperties: map[string]string{"k": "v"}}
	entry := PutMessagesDetailsEntry{Content: new("héllo"), Metadata: metadata}
	sent := must(client.PutMessages(ctx, PutMessagesRequest{
		QueueId: id, PutMessagesDetails: PutMessagesDetails{Messages: []PutMessagesDetailsEntry{entry, entry}}})).Messages
	expect(t, must(client.ListChannels(ctx, ListChannelsRequest{QueueId: id})).Items, []string{*metadata.ChannelId})

	got := must(client.GetMessages(ctx, GetMessagesRequest{
		QueueId: id, ChannelFilter: metadata.ChannelId, Limit: new(20)})).Messages
	expect(t, PutMessagesDetailsEntry{Content: got[0].Content, Metadata: got[0].Metadata}, entry)
	expect(t, PutMessage{Id: got[0].Id, ExpireAfter: got[0].ExpireAfter}, sent[0])

	updated := must(client.UpdateMessage(ctx, UpdateMessageRequest{QueueId: id, MessageReceipt: got[0].Receipt,
		UpdateMessageDetails: UpdateMessageDetails{VisibilityInSeconds: new(600)}}))
	expect(t, updated.VisibleAfter.After(got[0].VisibleAfter.Time), true)
	updates := UpdateMessagesRequest{QueueId: id}
	updates.Entries = []UpdateMessagesDetailsEntry{{Receipt: got[1].Receipt, VisibilityInSeconds: new(0)}}
	expect(t, must(client.UpdateMessages(ctx, updates)).Entries[0].Id, sent[1].Id)

	must(client.DeleteMessage(ctx, DeleteMessageRequest{QueueId: id, MessageReceipt: got[0].Receipt}))
	deletes := DeleteMessagesRequest{QueueId: id}
	deletes.Entries = []DeleteMessagesDetailsEntry{{Receipt: new("junk")}, {Receipt: got[1].Receipt}}
	expect(t, *must(client.DeleteMessages(ctx, deletes)).Entries[0].ErrorCode, 400)
	expect(t, *must(client.GetStats(ctx, GetStatsRequest{QueueId: id})).Queue.SizeInBytes, 0)
}

func TestConsumerGroups(t *testing.T) {
	admin, client := connect()
	id := createQueue(t, admin)
	details := CreateConsumerGroupDetails{QueueId: id, DisplayName: new("plain"), Filter: new("NOT :urgent")}
	created := must(admin.CreateConsumerGroup(ctx, CreateConsumerGroupRequest{CreateConsumerGroupDetails: details}))
	group := finished(t, admin, created.OpcWorkRequestId)
	put := PutMessagesRequest{QueueId: id}
	put.Messages = []PutMessagesDetailsEntry{{Content: new("job")}}
	must(client.PutMessages(ctx, put))
	copies := must(client.GetMessages(ctx, GetMessagesRequest{QueueId: id, ConsumerGroupId: group})).Messages
	expect(t, *copies[0].Content, "job")

	must(admin.UpdateConsumerGroup(ctx, UpdateConsumerGroupRequest{
		ConsumerGroupId: group, UpdateConsumerGroupDetails: UpdateConsumerGroupDetails{IsEnabled: new(false)}}))
	inactive := ListConsumerGroupsRequest{QueueId: id, LifecycleState: ConsumerGroupLifecycleStateInactive}
	expect(t, must(admin.ListConsumerGroups(ctx, inactive)).Items[0].Id, group)
	must(admin.DeleteConsumerGroup(ctx, DeleteConsumerGroupRequest{ConsumerGroupId: group}))
	deleted := must(admin.GetConsumerGroup(ctx, GetConsumerGroupRequest{ConsumerGroupId: group}))
	expect(t, deleted.LifecycleState, ConsumerGroupLifecycleStateDeleted)
}
