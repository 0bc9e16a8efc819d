//! Describing one device, whoever made it.

use eval_model::Device;

pub(super) fn device(id: &str, vendor: Option<&str>) -> Device {
    let mut device = Device::default();
    device.id = id.to_owned();
    describe(&mut device, "vendor", vendor);
    device
}

pub(super) fn describe(device: &mut Device, key: &str, value: Option<impl Into<String>>) {
    device.details.extend(value.map(|value| (key.to_owned(), value.into().into())));
}

pub(super) fn uuid(device: &Device) -> &str {
    device.details.get("uuid").and_then(|uuid| uuid.as_str()).unwrap_or_default()
}
