extends: paper_resnet50.yaml
model:
  architecture: {backbone: resnet101.tv_in1k}
