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
    var start = Bytes()
    start.reserveCapacity(256)
    start.append(text: #""eventType":"#)
    start.append(jsonString: type.rawValue)
    start.append(text: #","userId":"#)
    start.append(jsonID: userID)
    start.append(text: #","actor":"#)
    start.append(jsonString: actor ?? defaultActor ?? SystemIdentity.login)
    start.append(text: #","deviceId":"#)
    start.append(jsonID: deviceID)
    start.append(text: isFlagged ? #","flagged":true,"details":{"# : #","flagged":false,"details":{"#)
    for (index, (name, value)) in details.sorted(by: <).enumerated() {
      if index > 0 { start.append(UInt8(ascii: ",")) }
      start.append(jsonString: name)
      start.append(UInt8(ascii: ":"))
      start.append(jsonString: value)
    }
    start.append(text: #"},"keys":["#)
    guard start.count <= Self.maximumTextBytes, keys.allSatisfy({ $0.utf8.count <= Limits.keyBytes }) else {
      throw StoreError(
        .limitExceeded, "An audit entry may have at most 64 KiB of details, and keys of 1,024 bytes.",
        hint: "Log less.")
    }
    return stride(from: 0, to: max(keys.count, 1), by: Self.maximumKeys).map { first in
      var line = start
      for (index, key) in keys[first...].prefix(Self.maximumKeys).enumerated() {
        if index > 0 { line.append(UInt8(ascii: ",")) }
        line.append(jsonString: key)
      }
      line.append(text: "]}")
      return line
    }
  }
}
