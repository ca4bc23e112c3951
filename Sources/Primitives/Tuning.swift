/// Thresholds that change speed and memory, never the format. Tests shrink them to reach every path.
package struct Tuning: Sendable {
  /// The items of a page, leaving room for its header within four blocks.
  package var pageBytes: Int = 16_300
  package var pageCacheBytes: Int = 96 << 20
  /// The journal of a closed store. Half is the reserve that lets reads and deletes commit on a full disk.
  package var journalRestingBytes: Int = 1 << 20
  /// Up to here, a closed journal may keep frames of audit entries.
  package var closedJournalBytes: Int = 64 << 10
  /// A journal this full is checkpointed.
  package var journalLimitBytes: Int = 8 << 20
  /// So is one that holds this many bytes of catalog changes, which bounds how long a checkpoint takes.
  package var overlayLimitBytes: Int = 512 << 10
  /// Preparing a checkpoint ends once it leaves no more of the journal than this to the commit that completes it.
  package var unpreparedJournalBytes: Int = 192 << 10
  /// Past this many bytes of files, a transaction fsyncs them itself and the journal gets no copies.
  package var streamingBytes: Int = 256 << 10
  /// Fewer bytes of new files at a time are not worth a second thread.
  package var backgroundWriteBytes: Int = 32 << 10
  /// Past this many bytes of catalog changes, a commit skips the journal and ends as a checkpoint.
  package var largeCommitBytes: Int = 1 << 20
  /// Past this many, a transaction moves its changes from memory to pages of its own, and uses as many again to search those.
  package var spillBytes: Int = 2 << 20
  /// More files than this are fsynced with the whole file system.
  package var fsyncOneByOneLimit: Int = 16
  package var auditBatchBytes: Int = 128 << 10
  /// Dead files kept to be written over, which is cheaper than removing one and creating another.
  package var spareBytes: Int = 24 << 20
  /// Entities sealed again in one commit.
  package var rotationBatchCount: Int = 512
  /// Chunks of a stored file in one commit, which bounds both its memory and other writers' wait.
  package var uploadBatchCount: Int = 12

  package init() {}
}
