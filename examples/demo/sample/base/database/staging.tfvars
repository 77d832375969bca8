instance_class = "db.t4g.micro"
encrypted      = true
