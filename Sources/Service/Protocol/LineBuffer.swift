import Profiles

/// Cuts input into lines, and never holds more of one than the limit.
struct LineBuffer {
  enum Line {
    case whole(Bytes)
    /// It was dropped as it came.
    case tooLong
  }

  private var start: Bytes = []
  private var isTooLong: Bool = false
  /// The line that was handed over last. The next call overwrites it, since it may hold a password.
  private var previous: Bytes = []

  /// Takes from `input` up to its first line end. Nil if there is none, and then all of it was taken.
  mutating func take(from input: inout UnsafeRawBufferPointer, limit: Int) -> Line? {
    previous.withUnsafeMutableBytes { $0.wipe() }
    previous = []
    let end = input.offset(of: 0x0A)
    let piece = UnsafeRawBufferPointer(rebasing: input[..<(end ?? input.count)])
    input = UnsafeRawBufferPointer(rebasing: input.dropFirst(piece.count + 1))
    if isTooLong || piece.count > limit - start.count {
      (start, isTooLong) = ([], true)
    } else {
      start.append(raw: piece)
    }
    return end == nil ? nil : takeRest()
  }

  /// What has come since the last line end.
  mutating func takeRest() -> Line {
    let line: Line = isTooLong ? .tooLong : .whole(start)
    (previous, start, isTooLong) = (start, [], false)
    return line
  }
}
