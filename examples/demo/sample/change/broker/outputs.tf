output "console_url" {
  value = aws_mq_broker.orders.*.instances[0].console_url
}

output "arn" {
  value = aws_mq_broker.orders[0].arn
}
