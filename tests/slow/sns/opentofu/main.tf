terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "endpoint" {
  type = string
}

# The keys and the region come from the environment.
provider "aws" {
  skip_metadata_api_check = true
  endpoints {
    sns = var.endpoint
    sqs = var.endpoint
    sts = var.endpoint
    iam = var.endpoint
  }
}

resource "aws_sns_topic" "orders" {
  name = "orders"
  tags = { team = "billing" }
}

resource "aws_sns_topic" "ledger" {
  name                        = "ledger.fifo"
  fifo_topic                  = true
  content_based_deduplication = true
  display_name                = "Ledger"
  kms_master_key_id           = "alias/aws/sns"
}

resource "aws_sns_topic" "hooks" {
  name              = "hooks"
  signature_version = 2
  delivery_policy = jsonencode({
    http = {
      defaultHealthyRetryPolicy = {
        minDelayTarget     = 5
        maxDelayTarget     = 60
        numRetries         = 10
        numMaxDelayRetries = 0
        numNoDelayRetries  = 0
        numMinDelayRetries = 0
        backoffFunction    = "linear"
      }
      disableSubscriptionOverrides = false
    }
  })
}

data "aws_iam_policy_document" "publishers" {
  statement {
    actions   = ["SNS:Publish", "SNS:Receive"]
    resources = [aws_sns_topic.hooks.arn]
    principals {
      type        = "AWS"
      identifiers = ["arn:aws:iam::111111111111:root"]
    }
  }
}

resource "aws_sns_topic_policy" "hooks" {
  arn    = aws_sns_topic.hooks.arn
  policy = data.aws_iam_policy_document.publishers.json
}

resource "aws_sqs_queue" "large" {
  name = "large-orders"
}

data "aws_iam_policy_document" "deliveries" {
  statement {
    actions   = ["sqs:SendMessage"]
    resources = [aws_sqs_queue.large.arn]
    principals {
      type        = "Service"
      identifiers = ["sns.amazonaws.com"]
    }
    condition {
      test     = "ArnEquals"
      variable = "aws:SourceArn"
      values   = [aws_sns_topic.orders.arn]
    }
  }
}

resource "aws_sqs_queue_policy" "large" {
  queue_url = aws_sqs_queue.large.id
  policy    = data.aws_iam_policy_document.deliveries.json
}

resource "aws_sns_topic_subscription" "large" {
  topic_arn            = aws_sns_topic.orders.arn
  protocol             = "sqs"
  endpoint             = aws_sqs_queue.large.arn
  raw_message_delivery = true
  filter_policy_scope  = "MessageBody"
  filter_policy        = jsonencode({ order = { total = [{ numeric = [">=", 100] }] } })
}
