resource "aws_s3_bucket" "receipts" {
  bucket = "shop-receipts-${terraform.workspace}"
}

resource "aws_s3_bucket_versioning" "receipts" {
  bucket = "shop-receipts-${terraform.workspace}"

  versioning_configuration {
    status = "Enabled"
  }
}
