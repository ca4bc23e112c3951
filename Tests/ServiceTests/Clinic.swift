import Foundation
import Profiles
import Service
import StoreTestSupport
import TestSupport
import Testing

/// A store with two users, served on a socket by this process, with a manual clock and cheap hashing.
final class Clinic {
  let clock = ManualClock()
  let place: ScratchStore
  let store: SecureStore
  let accounts: Accounts
  let service: Service
  let ada: UUID
  let bob: UUID
  let warnings = Locked<[StoreError]>([])
  private let path: String
  private let stopping = Cancellation()
  private let stopped = Completion()

  init(_ adjust: (inout ServiceLimits) -> Void = { _ in }) throws {
    place = try ScratchStore()
    store = try place.open { [clock, warnings] in
      ($0.clock, $0.logsReads) = (clock, true)
      $0.onWarning = { warning in warnings.withLock { $0.append(warning) } }
    }
    var (options, limits) = (AccountOptions(), ServiceLimits())
    options.hashingCost = 4
    adjust(&limits)
    accounts = Accounts(store, options: options)
    ada = try accounts.register(email: "ada@example.org", password: Secret(Client.password), fullName: "Ada")
      .id
    bob = try accounts.register(email: "bob@example.org", password: Secret(Client.password), fullName: "Bob")
      .id
    service = Service(store, limits: limits, accountOptions: options)
    path = place.scratch["socket"].path
    let listener = try UnixListener(path: path, group: nil)
    try startThread { [service, stopping, stopped] in
      stopped.finish(
        Result { try Cancellation.following(stopping) { try service.serveClients(of: listener) } })
    }
  }

  deinit { stop() }

  func stop() {
    stopping.cancel()
    try? stopped.wait()
  }

  func connect(as name: String? = nil) throws -> Client {
    let client = try Client(path)
    if let name { try #require(try client.ask(Client.login(name)).result != nil) }
    return client
  }

  func entries(_ type: AuditEventType) throws -> [AuditEntry] {
    try store.auditEntries(matching: AuditQuery(types: [type]))
  }
}

func eventually(_ isReached: () throws -> Bool) throws -> Bool {
  try Deadline(after: Client.patience).poll(isReached)
}

extension Service {
  /// What the operator is answered for these lines.
  func answers(_ lines: String...) throws -> [Answer] {
    try answerOperator(Bytes(lines.joined(separator: "\n").utf8)).split(separator: 0x0A).map {
      try Answer(String(decoding: $0, as: UTF8.self))
    }
  }

  @discardableResult
  func call(_ method: String, _ parameters: String = "{}") throws -> Answer {
    try #require(try answers(request(method, parameters)).first)
  }
}
