"""Photos inside other pictures: crops, screenshots, photographed prints and collages."""
