use rondo::{DeviceInfo, ErrorKind};

use crate::support::*;

#[test]
fn a_device_that_does_not_exist_is_refused() {
    let kind = DeviceInfo::of(1000).unwrap_err().kind();
    assert!(matches!(kind, ErrorKind::NotFound | ErrorKind::Unsupported), "{kind:?}");
    assert_eq!(worker().device_count(), 0);
}
