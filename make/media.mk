.PHONY: media

media: install ## Make the GIFs and the plot under docs/images
	$(PYTHON) tools/make_media.py
	$(PARGYM) simulate --ticks 400 --plot docs/images/sea.png
