"""Other people's figures on NYU Depth v2."""

PAPER_RMSE = "The paper's RMSE, on ResNet-50: HCE 0.536, SCE 0.532, HOI 0.524, SOI 0.508.\n"

# The method, its training frames, delta1, AbsRel and RMSE
PUBLISHED = [
    ("Eigen, Puhrsch and Fergus, NeurIPS 2014", "120,000", 0.611, 0.214, 0.877),
    ("Li, Shen, Dai, van den Hengel and He, CVPR 2015", "795", 0.621, 0.232, 0.821),
    ("Laina et al., 3DV 2016", "12,000", 0.811, 0.127, 0.573),
    ("Fu et al. (DORN), CVPR 2018", "120,000", 0.828, 0.115, 0.509),
    ("Chen and Zhao (ACANet), ResNet-50", "12,000", "", "", 0.508),
    ("Lee et al. (BTS), arXiv 1907.10326, ResNet-50", "24,231", 0.865, 0.119, 0.419),
]
SOURCES = (
    'The first four rows are as Z. Fu et al. quote them in "Multi-stage Information Diffusion for '
    "Joint Depth and Surface Normal Estimation\", and the last is from BTS's repository. "
    "Crops, sizes and truth differ between papers.\n"
)
