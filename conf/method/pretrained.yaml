# A pretrained backbone from the Hugging Face hub with a linear head (needs the `pretrained` extra)
_target_: aeroexp.tasks.classification.networks.pretrained.Pretrained
backbone: facebook/dinov2-small # a hub name, or a folder with the same files
revision: ${hub_revision:${method.backbone}} # its commit
size: auto # pixels a side; auto is the backbone's own size, or less for smaller images
restore: false # first undo the speckles, noise or motion blur that an image shows
laps: 12 # augmented passes over the training set that the head learns from
balance_groups: true # count a group of n near-copies as √n lone images
head: discriminant # or ridge, in which every class weighs alike
shrinkages: [0.1, 0.3, 1.0, 3.0] # of the head's covariance; chosen on validation, or by 3 folds
average_views: true # after augmented training, predict from four views unless validation objects
sure_at: null # skip the other views where the first gives this probability; null never skips
finetune_epochs: 0 # of training every layer, after the head
finetune_learning_rate: 2.0e-5 # at its peak
finetune_batch_size: 16 # images
trainer: {} # any arguments of Lightning's Trainer, for fine-tuning
