extends: paper_resnet50.yaml
model:
  architecture: {backbone: resnet18.tv_in1k}
