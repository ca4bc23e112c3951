import Glibc
import Primitives

/// What the handles on a store tell each other through the lock file. It is never fsynced, and a handle
/// that is alone does not believe it.
struct SharedState: Equatable, Sendable {
  enum Activity: UInt8 {
    case idle
    /// Whoever finds this on taking the journal lock knows that a writer died, or could not recover.
    case writing
    /// The journal may read better than the disk holds it, so nothing may be appended before a checkpoint.
    case fsyncFailed
  }

  /// How far the journal is fsynced, and so how far readers may go.
  var epoch: UInt64 = 0
  var journalEnd: UInt64 = 0
  var activity: Activity = .idle
  /// A transaction is writing files outside the journal lock.
  var isStreaming: Bool = false
  /// Handles that have written and not yet removed their dead files. The last one sweeps if any are left.
  var untidyHandles: UInt32 = 0

  func isAt(_ view: View) -> Bool { epoch == view.head.epoch && journalEnd == view.journalEnd }

  func isIdle(at view: View) -> Bool { activity == .idle && isAt(view) }

  func isBeyond(_ view: View) -> Bool { (epoch, journalEnd) > (view.head.epoch, UInt64(view.journalEnd)) }
}

/// The kernel locks, one byte each of `catalog/lock`. They belong to the descriptor, so two handles in
/// one process exclude each other as two processes do, and they die with their process.
///
/// The order is maintenance or job, transaction, journal. Against that order a lock is only ever tried.
final class LockFile: Sendable {
  static let fileName: String = "lock"

  enum Byte: Int {
    /// Shared by readers, to hold off the removal of dead files.
    case reader = 1
    /// Creation, rotation, and pruning the audit log or accepting its gaps.
    case maintenance = 2
    case transaction = 4
    case journal = 6
    /// A long job of a layer above.
    case job = 8
  }

  /// Each open handle shares one of these bytes of the catalog directory, which unlike the lock file
  /// cannot belong to a hard-linked copy too.
  private enum Presence: Int {
    case writer
    case reader
  }

  /// On a disk too full for the shared state, a file of this size, which needs no block, recalls a failed fsync.
  private static let sizeAfterFailedFsync: Int = 1

  /// The bytes that claims share. Two that draw the same one only keep each other's work a little longer.
  private static let claimBytes: Range<UInt32> = 1024..<1 << 30

  private typealias Words = (epoch: UInt64, journalEnd: UInt64, flags: UInt64, checksum: UInt64)

  let maintenance: QueuedLock
  let transaction: QueuedLock
  let journal: QueuedLock
  let job: QueuedLock

  /// Nil only for a read-only handle on a store that lacks the file.
  private let file: File?
  private let catalog: Directory
  private let presence: Presence
  private let checksum: Checksum
  /// `checkpoints` counts those among them that only prepare a checkpoint.
  private let readers: Locked<(count: Int, checkpoints: Int)> = Locked((0, 0))
  private let claims: Locked<Set<UInt32>> = Locked([])
  private let isInTransaction: Locked<Bool> = Locked(false)

  init(layout: Layout, isReadOnly: Bool) throws {
    if !isReadOnly {
      file = try Self.openOrCreate(in: layout.catalog)
    } else if try layout.catalog.status(of: Self.fileName) != nil {
      file = try layout.catalog.openOwnFile(Self.fileName, for: .reading).file
    } else {
      file = nil
    }
    catalog = layout.catalog
    presence = isReadOnly ? .reader : .writer
    checksum = layout.checksum
    let mode: LockMode = isReadOnly ? .shared : .exclusive
    maintenance = QueuedLock(
      file, byte: Byte.maintenance.rawValue, mode: mode, holder: "another rotation or pruning")
    transaction = QueuedLock(file, byte: Byte.transaction.rawValue, mode: mode, holder: "another transaction")
    journal = QueuedLock(file, byte: Byte.journal.rawValue, mode: mode, holder: "another commit")
    job = QueuedLock(file, byte: Byte.job.rawValue, mode: mode, holder: "another job")
  }

  static func openOrCreate(in catalog: Directory) throws -> File {
    if try catalog.status(of: fileName) == nil {
      do { return try catalog.open(fileName, for: .creating) } catch  where error.isErrno(EEXIST) {}
    }
    return try catalog.openOwnFile(fileName, for: .updating).file
  }

  /// Nil if it is not intact, as when read in the middle of a write. Every read of the store starts
  /// here, so it is four words in the machine's own order, which take no allocation.
  func sharedState() throws -> SharedState? {
    var words: Words = (0, 0, 0, 0)
    _ = try withUnsafeMutableBytes(of: &words) { try file?.read(into: $0) }
    guard words.checksum == checksum(of: words) else { return nil }
    return SharedState(
      epoch: words.epoch, journalEnd: words.journalEnd,
      activity: SharedState.Activity(rawValue: UInt8(truncatingIfNeeded: words.flags)) ?? .fsyncFailed,
      isStreaming: words.flags & 0x100 != 0, untidyHandles: UInt32(words.flags >> 32))
  }

  /// What stands in for a shared state that is not intact: that a writer died.
  func assumedState() throws -> SharedState {
    let hasFsyncFailed = try file?.status().size == Self.sizeAfterFailedFsync
    // The count is lost. This one stays above 1 however many leave, so each purge sweeps until one is alone.
    return SharedState(activity: hasFsyncFailed ? .fsyncFailed : .writing, untidyHandles: 1 << 16)
  }

  /// Where a full disk allows no shared state at all, the handles do without, and
  /// look at the journal itself for each call.
  func write(_ shared: SharedState) throws {
    journal.assertHeld()
    let flags =
      UInt64(shared.activity.rawValue) | (shared.isStreaming ? 0x100 : 0) | UInt64(shared.untidyHandles) << 32
    var words: Words = (shared.epoch, shared.journalEnd, flags, 0)
    words.checksum = checksum(of: words)
    do { try withUnsafeBytes(of: words) { try file?.write($0) } } catch  where error.has(.diskFull) {
      guard try sharedState() == nil else { throw error }
      if shared.activity == .fsyncFailed { try file?.truncate(to: Self.sizeAfterFailedFsync) }
    }
  }

  func setPresent(_ isPresent: Bool) throws {
    try catalog.setSharedLock(byte: presence.rawValue, isPresent)
  }

  /// Whether no other handle that may write is open.
  func isAlone() throws -> Bool { try !catalog.isLockedByAnother(byte: Presence.writer.rawValue) }

  func isOpenReadOnlyElsewhere() throws -> Bool {
    try catalog.isLockedByAnother(byte: Presence.reader.rawValue)
  }

  func hasItsName() throws -> Bool { try file?.hasItsName() ?? true }

  /// Handles that locked a deleted file would not exclude those that open its successor.
  func isStillInPlace() throws -> Bool { try file?.status().linkCount != 0 }

  func addReader(forCheckpoint: Bool = false) throws {
    try readers.withLock { readers in
      if readers.count == 0 { _ = try file?.tryLock(byte: Byte.reader.rawValue, .shared) }
      readers = (readers.count + 1, readers.checkpoints + (forCheckpoint ? 1 : 0))
    }
  }

  func removeReader(forCheckpoint: Bool = false) {
    readers.withLock { readers in
      readers = (readers.count - 1, readers.checkpoints - (forCheckpoint ? 1 : 0))
      if readers.count == 0 { file?.unlock(byte: Byte.reader.rawValue) }
    }
  }

  func addClaim() throws -> UInt32 {
    try claims.withLock { claims in
      var number = UInt32.random(in: Self.claimBytes)
      while claims.contains(number) { number = .random(in: Self.claimBytes) }
      _ = try file?.tryLock(byte: Int(number), .shared)
      claims.insert(number)
      return number
    }
  }

  func removeClaim(_ number: UInt32) {
    claims.withLock { claims in
      claims.remove(number)
      file?.unlock(byte: Int(number))
    }
  }

  func isClaimed(_ number: UInt32) throws -> Bool {
    guard Self.claimBytes.contains(number) else { return false }
    return try claims.withLock { $0.contains(number) } || file?.isLockedByAnother(byte: Int(number)) == true
  }

  /// Set by the holder of the transaction lock from taking its view until it has committed or given up.
  func setInTransaction(_ isInside: Bool) {
    transaction.assertHeld()
    isInTransaction.withLock { $0 = isInside }
  }

  /// Whether a reader or a transaction may still read dead files, or has written files not yet named.
  /// This handle's own checkpoint reads no dead file, so it need not count for whoever removes only those.
  func hasReaders(countingOwnCheckpoint: Bool = true) throws -> Bool {
    if readers.withLock({ $0.count > (countingOwnCheckpoint ? 0 : $0.checkpoints) }) { return true }
    if transaction.isHeldByThisThread ? isInTransaction.withLock({ $0 }) : transaction.isWanted {
      return true
    }
    return try isHeldByAnother(.reader) || isHeldByAnother(.transaction)
  }

  private func checksum(of words: Words) -> UInt64 {
    withUnsafeBytes(of: (words.epoch, words.journalEnd, words.flags), checksum.of)
  }

  private func isHeldByAnother(_ byte: Byte) throws -> Bool {
    try file?.isLockedByAnother(byte: byte.rawValue) ?? false
  }
}

/// Shows that the caller holds the journal lock. What needs that lock takes this or a `JournalWriter`.
struct JournalLock {
  init(_ locks: LockFile) { locks.journal.assertHeld() }
}
