import Glibc
import KeyFile
import Primitives

/// Remembers the newest commit outside the store, so that putting back an older copy is noticed.
///
/// It may be older than the store, but never newer. Its file has two places, and writing moves to the other only
/// once the one in use is intact and fsynced, so a torn write always spares one.
final class Anchor: Sendable {
  private static let placeSize: Int = 8192
  static let suffix: String = ".anchor"

  private typealias Place = (epoch: UInt64, index: Int, turn: UInt64)

  struct Record {
    /// Counts the moves between the two places, and so tells which one is in use.
    let turn: UInt64
    let commit: UInt64
    let chain: Bytes
    /// The last commit that was made beside this anchor.
    let ownCommit: UInt64
    let oldestGeneration: UInt32
    let lastRevision: UInt64
    let storePath: String
  }

  private let id: UInt64
  private let name: String
  private let directoryPath: String
  private let layout: Layout
  private let keys: KeyCache
  /// Nil while there is nowhere to keep the anchor.
  private let file: Locked<File?> = Locked(nil)
  /// The place in use changes only at a checkpoint or the last close, so it is looked up once for each epoch.
  private let lastWrite: Locked<Place?> = Locked(nil)

  private let isSuspended: Locked<Bool> = Locked(false)

  init(directoryPath: String, layout: Layout, keys: KeyCache) {
    let digest = Bytes(SHA256.hash(layout.idBytes, Bytes(layout.store.path.utf8)).prefix(8))
    id = digest.reduce(0) { $0 << 8 | UInt64($1) }
    name = "\(layout.id.text)-\(digest.hex)\(Self.suffix)"
    self.directoryPath = directoryPath
    self.layout = layout
    self.keys = keys
  }

  /// Stands for this anchor in the store's ledger. Commits made while it is suspended do not count as
  /// made beside it, so no number of them can satisfy it.
  var witnessID: UInt64 { isSuspended.withLock { $0 } ? ~id : id }

  var isKept: Bool { file.withLock { $0 != nil } }

  /// Nil if there is no anchor. One that cannot be read is an error.
  func read() throws -> Record? {
    guard let directory = try directory(), try directory.status(of: name) != nil else { return nil }
    if let record = try record(named: name, in: directory) { return record }
    throw StoreError(
      .rolledBack,
      "The anchor \(directory.path(of: name)) is damaged, or newer than the store and its key file.",
      hint: "If this copy of the store is the one you want, accept the rollback.", remedies: [.acceptRollback]
    )
  }

  /// The last revision that was handed out, as far as the anchor knows; 0 if it is missing or damaged.
  func lastRevision() throws -> UInt64 {
    do { return try read()?.lastRevision ?? 0 } catch  where error.has(.rolledBack) { return 0 }
  }

  /// Refuses a store that is behind the anchor or at odds with it. Returns whether the two are level.
  @discardableResult
  func check(_ ledger: Ledger, holding _: JournalLock) throws -> Bool {
    guard !isSuspended.withLock({ $0 }), let record = try read() else { return false }
    let isForgotten = ledger.witnesses.count == Ledger.maximumWitnesses
    let ownCommit = ledger.lastCommit(beside: witnessID) ?? (isForgotten ? .max : 0)
    let isAtOdds =
      ownCommit < record.ownCommit || (ledger.commit == record.commit && ledger.chain != record.chain)
    guard ledger.commit < record.commit || isAtOdds else { return ledger.commit == record.commit }
    throw StoreError(
      .rolledBack,
      "The store was rolled back: it lacks commit \(record.commit), which its anchor in \(directoryPath) records.",
      hint:
        "Put the newer store back or, if you restored this copy on purpose, accept the rollback.",
      remedies: [.acceptRollback]
    )
  }

  /// With nowhere to keep an anchor the store still works, and `status` says so. A failing disk is an error.
  func keepIfPossible(totals: Totals, holding _: JournalLock) throws {
    guard !isSuspended.withLock({ $0 }) else { return }
    do { try keep(totals: totals) } catch
      where error.has(.permissionDenied) || error.has(.diskFull) || error.isErrno(ENOENT, ENOTDIR)
    {}
  }

  /// Starts keeping the anchor. A new one records no commit yet, so that it cannot be newer than the store.
  private func keep(totals: Totals) throws {
    let directory = try Directory.creating(directoryPath, on: layout.store.system)
    if try directory.status(of: name) == nil {
      // Written in full now, so that later writes need no new blocks on a full disk.
      let place = try sealed(Ledger(totals: totals), turn: 0)
      let content = place + Bytes(repeating: 0, count: Self.placeSize - place.count)
      try directory.install(
        content + content, as: name, via: name + ".new", replacing: true, purpose: "anchor")
    } else if try record(named: name, in: directory)?.commit == 0 {
      // Its maker may have died before this fsync.
      try directory.fsync("anchor name")
    }
    let opened = try directory.open(name, for: .updating)
    file.withLock { $0 = opened }
  }

  /// Records a view that is durable already.
  func write(_ view: View, fsyncing: Bool = false, holding _: JournalLock) throws {
    guard let file = file.withLock({ $0 }) else { return }
    let (_, index, turn) =
      try lastWrite.withLock { $0?.epoch == view.head.epoch ? $0 : nil }
      ?? placeInUse(of: file, epoch: view.head.epoch)
    lastWrite.withLock { $0 = fsyncing ? nil : (view.head.epoch, index, turn) }
    try file.write(sealed(view.ledger, turn: turn), at: index * Self.placeSize)
    guard fsyncing else { return }
    try file.fsync("anchor")
    try file.write(sealed(view.ledger, turn: turn &+ 1), at: (1 - index) * Self.placeSize)
  }

  /// Throws if another anchor names a copy of the store that is still there and needs such a key.
  func requireNoCopy(needingGenerationBelow generation: UInt32) throws {
    guard let directory = try directory() else { return }
    let system = layout.store.system
    let ownPath = (try? system.resolve(layout.store.path)) ?? layout.store.path
    for name in try namesOfAll(in: directory) {
      guard let record = try record(named: name, in: directory), record.oldestGeneration < generation,
        (try? system.resolve(record.storePath)) != ownPath,
        mayHoldCopy(at: record.storePath)
      else { continue }
      throw StoreError(
        .keyInUse,
        "The copy of this store at \(record.storePath) still needs key generation \(record.oldestGeneration).",
        hint:
          "Delete that copy if it is no longer wanted, or give it a copy of the key file and move it elsewhere."
      )
    }
  }

  /// Lets a repair open the store, while the anchor's file goes on refusing everybody else.
  func suspend() { isSuspended.withLock { $0 = true } }

  /// Also ends a suspension.
  func remove() throws {
    if let directory = try directory(), try directory.status(of: name) != nil { try directory.remove(name) }
    isSuspended.withLock { $0 = false }
  }

  /// Makes a removal durable, also where no new anchor could be written after it.
  func fsyncRemoval() throws {
    // A file system that is read-only, or knows no such fsync, holds no removal of ours.
    do { try directory()?.fsync("anchor removal") } catch  where error.isErrno(EINVAL, EROFS) {}
  }

  /// Removes the anchors of this store under every path.
  func removeAll() throws {
    guard let directory = try directory() else { return }
    for name in try namesOfAll(in: directory) { try directory.remove(name) }
  }

  private func placeInUse(of file: File, epoch: UInt64) throws -> Place {
    let turns = try places(of: file, named: name).map { $0?.turn }
    // A torn place stays in use until it is whole again.
    let index = turns.firstIndex(of: nil) ?? (turns[0] ?? 0 < turns[1] ?? 0 ? 1 : 0)
    return (epoch, index, turns[index] ?? (turns[1 - index] ?? 0) &+ 1)
  }

  /// False only if there is no store there, or another one: a copy that cannot be read still counts.
  private func mayHoldCopy(at path: String) -> Bool {
    do {
      let copy = try Directory(path, on: layout.store.system)
      guard try copy.status(of: Manifest.fileName) != nil else {
        return try copy.status(of: Layout.catalogName) != nil
      }
      return try Manifest(readingFrom: copy).id == layout.id
    } catch {
      return !error.isErrno(ENOENT, ENOTDIR)
    }
  }

  private func namesOfAll(in directory: Directory) throws -> [String] {
    try directory.names().filter { $0.hasPrefix(layout.id.text) && $0.hasSuffix(Self.suffix) }
  }

  private func directory() throws -> Directory? {
    do { return try Directory(forLookup: directoryPath, on: layout.store.system) } catch
      where error.isErrno(ENOENT, ENOTDIR)
    {
      return nil
    }
  }

  private func sealed(_ ledger: Ledger, turn: UInt64) throws -> Bytes {
    var plaintext = Bytes()
    plaintext.reserveCapacity(256)
    plaintext.append(integer: turn)
    plaintext.append(integer: ledger.commit)
    plaintext.append(contentsOf: ledger.chain)
    plaintext.append(integer: ledger.lastCommit(beside: witnessID) ?? 0)
    plaintext.append(integer: ledger.totals.oldestGeneration)
    plaintext.append(integer: ledger.totals.lastRevision)
    plaintext.append(counted: Bytes(layout.store.path.utf8.prefix(4096)))
    let generation = ledger.totals.generation
    var place = Bytes()
    place.append(integer: generation)
    place.append(counted: try key(name, generation).seal(plaintext, associatedData: layout.idBytes))
    return place
  }

  /// The later of the places that open.
  private func record(named name: String, in directory: Directory) throws -> Record? {
    guard try directory.status(of: name)?.kind == .file else { return nil }
    let records = try places(of: directory.open(name, for: .reading), named: name)
    return records.compactMap { $0 }.max { $0.commit < $1.commit }
  }

  private func places(of file: File, named name: String) throws -> [Record?] {
    try [0, Self.placeSize].map { offset in
      var place = ByteReader(try file.read(count: Self.placeSize, at: offset))
      guard let generation = try? place.integer(UInt32.self), let box = try? place.counted(),
        let plaintext = try keyIfHeld(name, generation)?.open(box, associatedData: layout.idBytes)
      else { return nil }
      var reader = ByteReader(plaintext)
      return try? Record(
        turn: reader.integer(), commit: reader.integer(), chain: reader.bytes(SHA256.length),
        ownCommit: reader.integer(),
        oldestGeneration: reader.integer(), lastRevision: reader.integer(),
        storePath: String(decoding: reader.counted(), as: UTF8.self))
    }
  }

  /// A torn place can name any generation. Only a key file that cannot be read leaves the question open.
  private func keyIfHeld(_ name: String, _ generation: UInt32) throws -> SealingKey? {
    do { return try key(name, generation) } catch  where !error.has(.keyUnreadable) { return nil }
  }

  private func key(_ name: String, _ generation: UInt32) throws -> SealingKey {
    try keys.key(.anchor, salt: Bytes(name.utf8), generation: generation)
  }
}
