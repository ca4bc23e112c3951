import Formats
import FoundationEssentials

extension AuditEvent: LoggedEvent {
  /// More keys are spread over several entries.
  package static let maximumKeys: Int = 500
  private static let maximumTextBytes: Int = 64 << 10

  init(_ event: EngineEvent) {
    switch event {
    case .recovered(let count): self.init(.storeRecovered, details: ["filesRewritten": String(count)])
    case .rotationStarted(let number): self.init(.rotationStarted, details: ["keyGeneration": String(number)])
    case .rotationCompleted(let number):
      self.init(.rotationCompleted, details: ["keyGeneration": String(number)])
    }
  }

  package func entries(defaultActor: String?, deviceID: UUID) throws -> [Bytes] {
    var start = JSONFields(capacity: 256)
    start.add("eventType", type.rawValue)
    start.add("userId", userID)
    start.add("actor", actor ?? defaultActor ?? SystemIdentity.login)
    start.add("deviceId", deviceID)
    start.add("flagged", isFlagged)
    start.add("details", details)
    guard start.byteCount <= Self.maximumTextBytes, keys.allSatisfy({ $0.utf8.count <= Limits.keyBytes })
    else {
      throw StoreError(
        .limitExceeded, "An audit entry may have at most 64 KiB of details, and keys of 1,024 bytes.",
        hint: "Log less.")
    }
    return stride(from: 0, to: max(keys.count, 1), by: Self.maximumKeys).map { first in
      var entry = start
      entry.add("keys", keys[first...].prefix(Self.maximumKeys))
      return entry.continuation()
    }
  }
}
