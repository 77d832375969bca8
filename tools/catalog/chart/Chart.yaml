# The Helm provider plans a release only if it can load the chart.
apiVersion: v2
name: empty
version: 1.0.0
