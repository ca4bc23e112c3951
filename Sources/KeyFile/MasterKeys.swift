import FoundationEssentials
import Glibc
import Primitives

/// Custody of a store's master keys. Any thread may call it.
package final class MasterKeys: Sendable {
  private struct State {
    /// Nil once wiped. The rest holds no secret, and stays.
    var file: OpenKeyFile?
    var serial: UInt64 = 0
    var generations: [KeyGeneration] = []
    var slots: [Slot] = []

    mutating func adopt(_ next: OpenKeyFile) {
      file = next
      serial = next.contents.serial
      generations = next.contents.generations.all.map(\.generation)
      slots = next.contents.members.map(\.slot)
    }
  }

  package let storeID: UUID
  let context: KeyFileContext
  /// The check that the opening had, for a slot that replaces one which required presence.
  let presence: any PresenceCheck
  private let state: Locked<State> = Locked(State())
  /// Held from reading the file to adopting it. It is not the state's lock, so keys never wait for the disk.
  private let turn: Lock = Lock()

  private init(_ file: OpenKeyFile, context: KeyFileContext, presence: any PresenceCheck) {
    storeID = file.contents.storeID
    self.presence = presence
    self.context = context
    state.withLock { $0.adopt(file) }
  }

  /// Writes a new key file, durably. It never replaces anything.
  package static func create(
    _ context: KeyFileContext, storeID: UUID, slot: NewSlot, masterKey: Secret?
  ) throws -> MasterKeys {
    try context.checkLocation()
    let taken = StoreError(
      .alreadyExists, "There is a file at \(context.path) already, and a key is never replaced.",
      hint: "Choose another place for the new key.", remedies: [.nameKeyFile])
    guard (try? context.fileSystem.resolve(context.path)) == nil else { throw taken }
    let generations = Generations(first: try masterKey.map(MasterKey.init) ?? .random(), at: context.now)
    let (member, pair) = try slot.make(storeID: storeID, context: context)
    var file = OpenKeyFile(
      contents: KeyFileContents(storeID: storeID, serial: 1, members: [member], generations: generations),
      pairs: [member.slot.id: pair])
    let place: KeyFileOnDisk
    do {
      place = try KeyFileOnDisk(creating: context)
      try context.wordingDefects { try file.install(at: place, replacing: false) }
    } catch {
      context.discard(member.slot, storeID: storeID)
      throw error.isErrno(EEXIST) ? taken : error
    }
    do { try place.fsync() } catch {
      // Nothing uses the key yet, and left there it would stand in the way of another try.
      try? place.directory.remove(place.name)
      context.discard(member.slot, storeID: storeID)
      throw error
    }
    return MasterKeys(file, context: context, presence: slot.credentials.presence)
  }

  /// Opens any one slot. It writes nothing.
  package static func open(_ context: KeyFileContext, credentials: Credentials) throws -> MasterKeys {
    try context.checkLocation()
    return try context.wordingDefects {
      let place = try KeyFileOnDisk(context)
      let (file, status) = try place.read()
      try place.refuseIfOthersCanWrite(status)
      place.warnIfOthersCanRead(status)
      let (entry, pair) = try SlotAccess(storeID: file.storeID, credentials: credentials, context: context)
        .openAnySlot(
          of: file)
      let contents = try KeyFileContents(opening: file, at: entry, with: pair)
      return MasterKeys(
        OpenKeyFile(contents: contents, pairs: [entry.stored.slot.id: pair], checksum: file.checksum),
        context: context, presence: credentials.presence)
    }
  }

  /// Refuses a key file inside the store, even if neither exists yet.
  package static func checkLocation(_ context: KeyFileContext) throws { try context.checkLocation() }

  /// The store that the file says it belongs to. Only opening the file proves that.
  package static func storeID(_ context: KeyFileContext) throws -> UUID {
    try context.wordingDefects { try KeyFileOnDisk(context).read().file.storeID }
  }

  /// Rises by one with each change to the file.
  package var serial: UInt64 { state.withLock { $0.serial } }
  /// Oldest first.
  package var generations: [KeyGeneration] { state.withLock { $0.generations } }
  package var slots: [Slot] { state.withLock { $0.slots } }

  package func key(generation: UInt32) -> MasterKey? {
    state.withLock { $0.file?.contents.generations[generation] }
  }

  /// Takes in what another process has changed, without a question.
  package func reload() throws {
    try takingTurn { held, place in
      let (file, status) = try place.read()
      try place.refuseIfOthersCanWrite(status)
      adopt(try held.advanced(to: file, path: context.path))
    }
  }

  /// Drops every secret.
  package func wipe() { state.withLock { $0.file = nil } }

  /// Runs `body` on the file's current version, with other threads and processes kept from changing it.
  func whileLocked<Value>(_ body: (OpenKeyFile, KeyFileOnDisk) throws -> Value) throws -> Value {
    try takingTurn { held, place in
      try place.whileLocked { file in
        let current = try held.advanced(to: file, path: context.path)
        adopt(current)
        return try body(current, place)
      }
    }
  }

  /// Replaces the file by what `edit` makes of its current version, atomically and durably.
  func change<Value>(onInstall: () -> Void = {}, _ edit: (inout OpenKeyFile) throws -> Value) throws -> Value
  {
    try whileLocked { current, place in
      var next = current
      let result = try edit(&next)
      guard next.contents.serial < .max else { throw KeyFileDefect.altered }
      next.contents.serial += 1
      try next.install(at: place, replacing: true)
      onInstall()
      // The file has changed even if the fsync fails, and a new pair may be all that opens it. But no key
      // is handed out before it is durable.
      var holding = current
      holding.pairs.merge(next.pairs) { $1 }
      adopt(holding)
      do { try place.fsync() } catch let error as StoreError {
        throw StoreError(
          error.code, "The key file was changed, but a power cut may still undo that. \(error.message)",
          hint:
            "Check the disk. Keep the old and the new secret until you have seen which one opens the store.",
          systemCode: error.systemCode, underlyingError: error)
      }
      adopt(next)
      return result
    }
  }

  func heldFile() throws -> OpenKeyFile {
    guard let file = state.withLock({ $0.file }) else { throw StoreError.keysWiped }
    return file
  }

  private func takingTurn<Value>(_ body: (OpenKeyFile, KeyFileOnDisk) throws -> Value) throws -> Value {
    try turn.withLock { try context.wordingDefects { try body(heldFile(), KeyFileOnDisk(context)) } }
  }

  /// A wipe that came meanwhile stands.
  private func adopt(_ file: OpenKeyFile) { state.withLock { if $0.file != nil { $0.adopt(file) } } }
}

extension KeyFileContext {
  func wordingDefects<Value>(_ body: () throws -> Value) throws -> Value {
    do { return try body() } catch let defect as KeyFileDefect { throw StoreError(defect, path: path) }
  }
}
