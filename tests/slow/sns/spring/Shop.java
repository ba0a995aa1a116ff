package shop;

import io.awspring.cloud.sns.annotation.endpoint.NotificationMessageMapping;
import io.awspring.cloud.sns.annotation.endpoint.NotificationSubscriptionMapping;
import io.awspring.cloud.sns.annotation.handlers.NotificationMessage;
import io.awspring.cloud.sns.annotation.handlers.NotificationSubject;
import io.awspring.cloud.sns.core.SnsTemplate;
import io.awspring.cloud.sns.handlers.NotificationStatus;
import io.awspring.cloud.sqs.annotation.SnsNotificationMessage;
import io.awspring.cloud.sqs.annotation.SqsListener;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.RequestMapping;
import software.amazon.awssdk.services.sns.SnsClient;

/** Publishes one order, and prints what its two listeners and its controller get. The test subscribes the queues. */
@SpringBootApplication
@Controller
@RequestMapping("/orders")
public class Shop {
  public record Order(String item, int count) {}

  static final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

  @SqsListener("enveloped")
  void enveloped(@SnsNotificationMessage Order order) {
    heard.add("enveloped " + order);
  }

  @SqsListener("raw")
  void raw(Order order, @Header("tenant") String tenant) {
    heard.add("raw " + order + " of " + tenant);
  }

  @NotificationSubscriptionMapping
  void confirm(NotificationStatus status) {
    status.confirmSubscription();
    heard.add("confirmed");
  }

  @NotificationMessageMapping
  void posted(@NotificationSubject String subject, @NotificationMessage Order order) {
    heard.add("posted " + subject + " " + order);
  }

  public static void main(String[] arguments) throws InterruptedException {
    try (var context = SpringApplication.run(Shop.class, "--spring.cloud.aws.endpoint=" + System.getenv("ENDPOINT"),
        "--server.address=127.0.0.1", "--server.port=0")) {
      String url = "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + "/orders";
      context.getBean(SnsClient.class).subscribe(
          subscribe -> subscribe.topicArn("arn:aws:sns:us-east-1:000000000000:orders").protocol("http").endpoint(url));
      print(1);
      Map<String, Object> headers =
          Map.of("notification-subject", "new", "tenant", "acme", "total", 12L, "labels", List.of("gift"));
      context.getBean(SnsTemplate.class).convertAndSend("orders", new Order("tea", 2), headers);
      print(3);
    }
  }

  static void print(int count) throws InterruptedException {
    for (int done = 0; done < count; done++) System.out.println("Heard: " + heard.poll(60, TimeUnit.SECONDS));
  }
}
