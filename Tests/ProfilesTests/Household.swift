import Foundation
import Profiles
import StoreTestSupport
import Testing

/// A real store with accounts, a manual clock and cheap hashing.
struct Household {
  static let email = "ada@example.org"
  static let passwordText = "Analytical-Engine-1843"

  let place: ScratchStore
  let clock = ManualClock()
  let reader = ScriptedPresence()
  let store: SecureStore
  let accounts: Accounts
  let password: Secret
  let ada: UUID
  private var options = AccountOptions()

  init(_ adjust: (inout StoreOptions) -> Void = { _ in }) throws {
    var place = try ScratchStore()
    place.options.clock = clock
    adjust(&place.options)
    self.place = place
    options.hashingCost = 4
    options.privateKeyCost = .cheapest
    options.presence = reader
    store = try place.open()
    accounts = Accounts(store, options: options)
    password = try Secret(Self.passwordText)
    ada = try accounts.register(email: Self.email, password: password, fullName: "Ada Lovelace").id
  }

  var tokenFile: URL { place.scratch["keys/\(store.id.text).session"] }
  var hasTokenFile: Bool { FileManager.default.fileExists(atPath: tokenFile.path) }

  /// Accounts on another handle, as another process has them.
  func another(_ handle: SecureStore? = nil, _ adjust: (inout AccountOptions) -> Void = { _ in }) throws
    -> Accounts
  {
    var options = options
    adjust(&options)
    return Accounts(try handle ?? place.open(), options: options)
  }

  @discardableResult
  func register(_ email: String) throws -> UUID {
    try accounts.register(email: email, password: password, fullName: "Someone").id
  }

  @discardableResult
  func login(_ email: String = email, password: String = passwordText) throws -> Session {
    try accounts.login(email: email, with: .password(Secret(password)))
  }

  func entries(_ type: AuditEventType) throws -> [AuditEntry] {
    try store.auditEntries(matching: AuditQuery(types: [type]))
  }

  func reasons(_ type: AuditEventType) throws -> [String?] { try entries(type).map { $0.details["reason"] } }

  func entities(_ kind: Keyspace) throws -> [Entity] {
    try store.opened().database.read { try $0.catalog.entities(of: kind).take() }
  }

  func document(_ entity: Entity) throws -> String {
    String(decoding: try store.opened().database.beginRead().document(of: entity), as: UTF8.self)
  }

  /// Inverts a bit of the first file of that kind and owner; doing so again mends it.
  @discardableResult
  func flip(_ kind: Keyspace, of owner: UUID?, key: String? = nil) throws -> String {
    let entity = try #require(
      try entities(kind).first { $0.address.owner == owner && key.map($0.address.key.contains) != false })
    try ScratchStore.flip(place.directory.appending(path: RecordInfo(entity).file))
    return RecordInfo(entity).file
  }
}

/// A presence check that does as the test says.
final class ScriptedPresence: PresenceCheck {
  struct Script {
    /// Nil for a reader that is out of order.
    var fingers: String? = "left thumb"
    var answer: @Sendable () throws -> Bool = { true }
    var questions = 0
  }

  struct Fault: Error {}

  let script = Locked(Script())

  var questions: Int { script.withLock { $0.questions } }
  func enrol(_ fingers: String?) { script.withLock { $0.fingers = fingers } }
  func answer(_ answer: @escaping @Sendable () throws -> Bool) { script.withLock { $0.answer = answer } }

  func enrolment() throws -> Data {
    guard let fingers = script.withLock({ $0.fingers }) else { throw Fault() }
    return Data(fingers.utf8)
  }

  func verify(reason: String) throws -> Bool {
    try script.withLock {
      $0.questions += 1
      return $0.answer
    }()
  }
}

/// Runs `work` on threads of its own, all at once.
func race<Result: Sendable>(_ count: Int, _ work: @escaping @Sendable (Int) -> Result) -> [Result] {
  let results = Locked<[Result]>([])
  let group = DispatchGroup()
  for index in 0..<count {
    group.enter()
    Thread.detachNewThread {
      let result = work(index)
      results.withLock { $0.append(result) }
      group.leave()
    }
  }
  group.wait()
  return results.withLock { $0 }
}
