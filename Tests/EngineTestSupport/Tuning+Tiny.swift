import Primitives

extension Tuning {
  /// So small that a few dozen records reach splits, checkpoints, streaming and spilling.
  package static var tiny: Tuning {
    var tuning = Tuning()
    tuning.pageBytes = 300
    tuning.pageCacheBytes = 4000
    tuning.journalRestingBytes = 32 << 10
    tuning.journalLimitBytes = 64 << 10
    tuning.streamingBytes = 16 << 10
    tuning.largeCommitBytes = 1200
    tuning.spillBytes = 2000
    tuning.fsyncOneByOneLimit = 12
    tuning.auditBatchBytes = 4 << 10
    tuning.spareBytes = 16 << 10
    tuning.rotationBatchCount = 5
    return tuning
  }
}
