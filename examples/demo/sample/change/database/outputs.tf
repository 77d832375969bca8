output "host" {
  value = aws_db_instance.orders.address
}

output "port" {
  value = aws_db_instance.orders.port
}
