import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.sns.SnsClient;
import software.amazon.awssdk.services.sns.model.*;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.Message;
import software.amazon.awssdk.services.sqs.model.QueueAttributeName;

/** The SDK checks the digests of each delivered body and its attributes, and throws on a mismatch. */
public class Tour {
  static final URI ENDPOINT = URI.create(System.getenv("ENDPOINT"));
  static final SnsClient sns = SnsClient.builder().endpointOverride(ENDPOINT).build();
  static final SqsClient sqs = SqsClient.builder().endpointOverride(ENDPOINT).checksumValidationEnabled(true).build();

  static final String TEXT = "<\u00e9 \"\ud83d\ude00\">\r\n";
  static final Map<String, MessageAttributeValue> ATTRIBUTES = Map.of(
      "price", MessageAttributeValue.builder().dataType("Number").stringValue("01.50").build(),
      "bytes", MessageAttributeValue.builder().dataType("Binary").binaryValue(SdkBytes.fromUtf8String("x")).build());

  public static void main(String[] arguments) {
    String topic = sns.createTopic(create -> create.name("orders")).topicArn();
    String raw = subscribe(topic, "raw", Map.of("RawMessageDelivery", "true"));
    String filtered = subscribe(topic, "filtered", Map.of("FilterPolicy", "{\"price\": [{\"numeric\": [\">\", 1]}]}"));

    var entry = PublishBatchRequestEntry.builder().id("only").message("without a price").build();
    var batch = sns.publishBatch(publish -> publish.topicArn(topic).publishBatchRequestEntries(entry));
    expect(List.of("only"), batch.successful().stream().map(PublishBatchResultEntry::id).toList());
    expect("without a price", take(raw).body());
    System.out.println("batches");

    String id = sns.publish(publish -> publish.topicArn(topic).message(TEXT).messageAttributes(ATTRIBUTES)).messageId();
    Message message = take(raw);
    expect(TEXT, message.body());
    expect("1.5", message.messageAttributes().get("price").stringValue());
    expect("x", message.messageAttributes().get("bytes").binaryValue().asUtf8String());
    System.out.println("raw");
    expect(true, take(filtered).body().contains("\"MessageId\" : \"" + id + "\""));
    System.out.println("filters");

    expect(2L, sns.listSubscriptionsByTopicPaginator(list -> list.topicArn(topic)).subscriptions().stream().count());
    sns.deleteTopic(delete -> delete.topicArn(topic));
    try {
      sns.publish(publish -> publish.topicArn(topic).message(TEXT));
    } catch (NotFoundException expected) {
      System.out.println("errors");
    }
  }

  static String subscribe(String topic, String name, Map<String, String> attributes) {
    String arn = "arn:aws:sqs:us-east-1:000000000000:" + name;
    String policy = """
        {"Statement": [{"Effect": "Allow", "Principal": {"Service": "sns.amazonaws.com"}, "Action": "sqs:SendMessage",
                        "Resource": "%s", "Condition": {"ArnEquals": {"aws:SourceArn": "%s"}}}]}
        """.formatted(arn, topic);
    sns.subscribe(subscribe -> subscribe.topicArn(topic).protocol("sqs").endpoint(arn).attributes(attributes));
    return sqs.createQueue(create -> create.queueName(name).attributes(Map.of(QueueAttributeName.POLICY, policy)))
        .queueUrl();
  }

  static Message take(String queue) {
    return sqs.receiveMessage(receive -> receive.queueUrl(queue).waitTimeSeconds(20).messageAttributeNames("All"))
        .messages().get(0);
  }

  static void expect(Object wanted, Object found) {
    if (!Objects.equals(wanted, found)) throw new AssertionError("wanted " + wanted + ", found " + found);
  }
}
